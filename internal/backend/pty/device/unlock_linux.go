package device

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// unlock lets the tty of a new master be opened, and returns its path.
func unlock(master int) (path string, err error) {
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	if err != nil {
		return "", err
	}
	return fmt.Sprint("/dev/pts/", number), unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0)
}
