//go:build unix

package wrapper

import (
	"cmp"
	"os"
	"sync"
	"syscall"
)

// A workingDir keeps this process in the shell's directory, since terminal apps open a new tab in the directory of their child.
// On a disk that can be unmounted it stays only while the shell is at its prompt, or `cd .. && umount usb` would find the disk busy.
type workingDir struct {
	mu          sync.Mutex
	last        string // the shell's, when that was last known
	isRemovable bool
}

// follow changes to dir. If that is not known or has gone, the last one will do.
func (w *workingDir) follow(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.last = cmp.Or(dir, w.last); os.Chdir(w.last) == nil {
		w.isRemovable = deviceOf(".") != deviceOf("/") && deviceOf(".") != deviceOf(os.Getenv("HOME"))
	}
}

// release leaves a directory that would keep a disk busy.
func (w *workingDir) release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isRemovable && os.Chdir(os.Getenv("HOME")) != nil {
		_ = os.Chdir("/") // which is always there
	}
	w.isRemovable = false
}

func deviceOf(path string) any {
	var st syscall.Stat_t
	_ = syscall.Stat(path, &st) // zero is no device
	return st.Dev
}
