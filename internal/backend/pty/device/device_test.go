//go:build unix

package device

import (
	"runtime"
	"sync"
	"testing"

	"termpilot/internal/testkit/rig"
)

// growStack leaves the stack some kilobytes larger than it need be, so that the collector will move it to a smaller one.
func growStack(kilobytes int) {
	var frame [1024]byte
	if kilobytes > 0 {
		growStack(kilobytes - 1)
	}
	runtime.KeepAlive(&frame)
}

func TestOpenNamesItsOwnTTYWhileTheStackMoves(t *testing.T) {
	firstMaster, first, err := Open(Size{}) // so that no later one has the lowest number
	rig.Must(t, err)
	defer firstMaster.Close()
	defer first.Close()
	var collector sync.WaitGroup
	t.Cleanup(collector.Wait)
	collector.Go(func() {
		for t.Context().Err() == nil {
			runtime.GC()
		}
	})
	size := Size{Rows: 3, Cols: 7}
	for range 3000 {
		growStack(64)
		master, tty, err := Open(size)
		rig.Must(t, err)
		if got := SizeOf(master); got != size {
			t.Errorf("the master that came with %s has the size %v", tty.Name(), got)
		}
		_, _ = master.Close(), tty.Close()
	}
}
