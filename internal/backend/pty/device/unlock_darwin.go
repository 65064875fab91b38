package device

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// unlock lets the tty of a new master be opened, and returns its path.
func unlock(master int) (path string, err error) {
	var name [128]byte // the size that TIOCPTYGNAME declares
	// Go keeps a variable in place only if its address is converted in the call itself.
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(master), unix.TIOCPTYGNAME, uintptr(unsafe.Pointer(&name))); errno != 0 {
		return "", errno
	}
	if err := unix.IoctlSetInt(master, unix.TIOCPTYGRANT, 0); err != nil {
		return "", err
	}
	return unix.ByteSliceToString(name[:]), unix.IoctlSetInt(master, unix.TIOCPTYUNLK, 0)
}
