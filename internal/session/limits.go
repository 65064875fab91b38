package session

import "time"

// These bound and pace this package's own work. The durations that decide
// what a terminal is doing are in package detect.

const (
	// listLimit keeps one hung backend from holding back the list of the others for long.
	listLimit = 10 * time.Second
	// readsAtOnce is how many terminals of one backend are read at a time.
	readsAtOnce = 8
	// forcedLockLimit is how long a forced close waits for another call to finish with a terminal.
	forcedLockLimit = 2 * time.Second
	// pruneLimit is how long a call may spend on deleting old files.
	pruneLimit = 2 * time.Second
	// patternLimit is how long past the end of a wait its pattern may still be tried on the output.
	patternLimit = 2 * time.Second
	// progressInterval is how often a wait reports progress, and checks that its terminal has not become hidden.
	progressInterval = time.Second

	// editorsEndLimit is how long after a command's end an editor may still be delivering its output.
	editorsEndLimit = time.Second

	// keyPause separates Enter from fast typing, which programs take for part of
	// a paste, and Escape from the next key, which they take for Meta.
	keyPause = 200 * time.Millisecond
	// pastePause separates a pasted command from its Enter, in the shells that need that.
	pastePause = 30 * time.Millisecond
	// flushInterval is how often unread input is discarded while a stop waits for the keyboard.
	flushInterval = 20 * time.Millisecond

	// keepReported is how long a scratch terminal stays after a caller was last told of its command's end.
	keepReported = 10 * time.Minute
	// keepUnreported is how long one stays idle with a result that nobody has collected.
	keepUnreported = 24 * time.Hour
)

// The MCP server works on a hundred calls at a time, and queues the rest. These
// limits keep some of its workers free, so that a call to stop or close gets through.
const (
	// maxWaiting is how many calls may be waiting for a command.
	maxWaiting = 64
	// nearlyFull is how many calls in flight count as nearly all.
	nearlyFull = 96
	// silenceLimit is how long a backend may answer nobody while the server is nearly full.
	silenceLimit = time.Second
)
