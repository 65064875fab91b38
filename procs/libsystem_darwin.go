package procs

import (
	"syscall"
	"unsafe"
)

// This file calls libSystem without cgo, in the way that golang.org/x/sys does. The linker
// imports the function, libsystem_darwin.s jumps to it, and the runtime makes the call.

//go:cgo_import_dynamic libc_proc_pidinfo proc_pidinfo "/usr/lib/libSystem.B.dylib"

// procPidinfo is the address of the jump. libsystem_darwin.s sets it.
var procPidinfo uintptr

//go:linkname callLibSystem syscall.syscall6
func callLibSystem(function, a1, a2, a3, a4, a5, a6 uintptr) (r1, r2 uintptr, err syscall.Errno)

// pidInfo returns one of the kernel's records about a process. That is empty for a process that has ended or is another user's.
func pidInfo(pid, flavor, size int) []byte {
	record := make([]byte, size)
	filled, _, _ := callLibSystem(procPidinfo, uintptr(pid), uintptr(flavor), 0, uintptr(unsafe.Pointer(&record[0])), uintptr(size), 0)
	return record[:min(max(int(int32(filled)), 0), size)] // it fails by returning 0, and not -1
}
