//go:build unix

package wrapper

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A person may have dozens of wrappers open, so one that is idle holds as little memory as it can.
const (
	// idleAfter is how long a shell must have printed nothing to count as idle.
	idleAfter = 2 * time.Second
	// tabHistoryBytes is the most compressed scrollback that an idle iTerm2 tab keeps. Other wrappers keep it all.
	tabHistoryBytes = 768 << 10
	// threadsAtOnce is enough for the person and an agent. Go keeps memory back for each that it may run.
	threadsAtOnce = 2
	// worthFreeing is how many bytes must have been allocated since the last time for a collection to be worth its cost.
	worthFreeing = 256 << 10
	// worthRefilling is how much free memory Go may keep after one.
	worthRefilling = 512 << 10
)

// shrinkWhenIdle compresses the scrollback, and gives free memory back to the system, whenever the shell is idle. It ends with the shell.
func (r *relay) shrinkWhenIdle() {
	keep := math.MaxInt
	if r.Tab != "" {
		keep = tabHistoryBytes
	}
	isIdle := func() bool { return time.Since(r.shell.Info().LastActivity) >= idleAfter }
	for freedAt := uint64(0); ; {
		select {
		case <-r.shell.Ended():
			return
		case <-time.After(idleAfter / 2):
		}
		for hasMore := true; hasMore && isIdle(); {
			hasMore = r.shell.PackHistory(keep)
		}
		if isIdle() && heapBytes(allocated)-freedAt > worthFreeing {
			freeMemory()
			freedAt = heapBytes(allocated)
		}
	}
}

// freeMemory gives unused memory back to the system.
// Go's runtime can lose sight of megabytes of free pages until they are used again, so any that it has kept are filled and freed once more.
func freeMemory() {
	const tries, piece, mostFiller = 3, 64 << 10, 32 << 20
	runtime.GC() // it takes two collections to empty a sync.Pool
	debug.FreeOSMemory()
	for try := 0; try < tries && heapBytes(kept) > worthRefilling; try++ {
		filler := make([][]byte, min(heapBytes(kept)+heapBytes(returned), mostFiller)/piece)
		for i := 0; i < len(filler) && heapBytes(kept) > worthFreeing; i++ {
			filler[i] = make([]byte, piece)
		}
		debug.FreeOSMemory()
	}
}

// The figures that [heapBytes] reads.
const (
	allocated = "/gc/heap/allocs:bytes"               // since the process started
	kept      = "/memory/classes/heap/free:bytes"     // free, and not given back
	returned  = "/memory/classes/heap/released:bytes" // free, and given back
)

func heapBytes(name string) uint64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
