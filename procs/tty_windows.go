package procs

import (
	"errors"
	"time"

	"termpilot/internal/detect"
)

// Only a process that is attached to a console can ask about it, so nothing is known of one. A shell's hook tells what it is doing.

// Activity implements [System].
func (Native) Activity(Process) detect.Activity { return detect.Unobserved }

// Device implements [System].
func (Native) Device(string) uint64 { return 0 }

// Modes implements [System].
func (Native) Modes(uint64) (Modes, bool) { return Modes{Unobserved: true}, true }

// LastOutput implements [System].
func (Native) LastOutput(uint64) time.Time { return time.Time{} }

// FlushInput implements [System].
func (Native) FlushInput(uint64) bool { return false }

// RestoreModes implements [System].
func (Native) RestoreModes(uint64) error { return errors.ErrUnsupported }

// Print implements [System].
func (Native) Print(uint64, string) error { return errors.ErrUnsupported }
