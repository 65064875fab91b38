package pty

import (
	"sync"
	"time"
)

const (
	// slowWrite is how long a window must take over one piece of output to count as slow.
	slowWrite = 20 * time.Millisecond
	// catchUp is how long after a slow write the next piece may still be on its way.
	catchUp = 100 * time.Millisecond
)

// A pace tells whether a window is holding output back. It is safe for concurrent use.
type pace struct {
	mu      sync.Mutex
	began   time.Time // the write in progress, or zero
	wasSlow time.Time // when the last slow write ended
}

// measure times one write to the window.
func (p *pace) measure(write func()) {
	p.mu.Lock()
	p.began = time.Now()
	p.mu.Unlock()
	write()
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.began) >= slowWrite {
		p.wasSlow = time.Now()
	}
	p.began = time.Time{}
}

// isBehind reports whether output may be waiting for the window.
func (p *pace) isBehind() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.began.IsZero() && time.Since(p.began) >= slowWrite || time.Since(p.wasSlow) < catchUp
}
