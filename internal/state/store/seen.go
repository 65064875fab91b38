package store

import (
	"sync"

	"termpilot/internal/detect/reader"
)

// Seen is what one caller has been shown of a terminal.
type Seen struct {
	Reader reader.Reader `json:"reader,omitzero"`
	// End is where the text then ended, if the reader is behind ssh or the like.
	End int64 `json:"end,omitempty"`
	// Prompts are hashes of the latest few lines at which a program was waiting.
	Prompts []uint32 `json:"prompts,omitempty"`
	// Asking is the job that the caller last knew to take input.
	Asking Asking `json:"asking,omitzero"`
	// Connection outlasts later results, until the caller leaves it or is told that it has gone.
	Connection Connection `json:"connection,omitzero"`
	// ByCommandLine is set in a [Record] if the caller was a termpilot command, and not a server.
	ByCommandLine bool `json:"by_command_line,omitempty"`
}

// An Asking is a job that was waiting for input.
type Asking struct {
	Job        int   `json:"job"` // its process group
	FullScreen bool  `json:"full_screen,omitempty"`
	End        int64 `json:"end"` // where the text ended
}

// A Connection is a shell behind ssh or the like, at which a caller believes the terminal to be.
type Connection struct {
	// Shell has only its Process, until a command has been run there. Until then the rest have to do.
	Shell  Shell         `json:"shell"`
	Remote reader.Remote `json:"remote,omitzero"`
	Line   int64         `json:"line,omitempty"` // where the text ended when the caller first saw it, or last typed there
}

// A Memory is what one process has been shown, by terminal id. It is safe for concurrent use, and its zero value is empty.
type Memory struct {
	mu   sync.Mutex
	seen map[string]Seen
}

// maxRemembered bounds a [Memory]. For a terminal that has been dropped from it, the record stands in.
const maxRemembered = 4096

// Recall returns what has been seen of a terminal.
func (m *Memory) Recall(id string) (seen Seen, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	seen, known = m.seen[id]
	return seen, known
}

// Remember replaces what has been seen of a terminal.
func (m *Memory) Remember(id string, seen Seen) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.seen == nil || len(m.seen) >= maxRemembered {
		m.seen = map[string]Seen{}
	}
	m.seen[id] = seen
}
