//go:build unix

package iterm

import (
	"os"
	"path/filepath"
	"time"
)

// tooLongFor is how long a session's text is left alone after it has proved too long to read by AppleScript. Each try freezes iTerm2.
const tooLongFor = 2 * time.Minute

// A tooLongList is a directory with an empty file for each such session, so that all termpilot processes know of it.
type tooLongList struct{ dir string }

func (l tooLongList) has(session string) bool {
	info, err := os.Stat(filepath.Join(l.dir, filepath.Base(session)))
	return l.dir != "" && err == nil && time.Since(info.ModTime()) < tooLongFor
}

// add lists a session, and deletes the entries that have expired. If it fails, the text is only tried again sooner.
func (l tooLongList) add(session string) {
	if l.has(session) || os.MkdirAll(l.dir, 0o700) != nil {
		return
	}
	entries, _ := os.ReadDir(l.dir)
	for _, entry := range entries {
		if !l.has(entry.Name()) {
			_ = os.Remove(filepath.Join(l.dir, entry.Name()))
		}
	}
	path := filepath.Join(l.dir, filepath.Base(session))
	if os.WriteFile(path, nil, 0o600) == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
}
