package audit

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"termpilot/internal/state/home"
)

// A Reader returns a log's entries as they are added, through its rotations. Its first read gives all that are kept.
type Reader struct {
	Log Log

	file    *os.File // nil until the log exists
	partial []byte   // the start of a line whose end has not been written
	begun   bool
}

// Read returns the entries that have been added since the last call. It skips a line that is damaged.
func (r *Reader) Read() (entries []Entry, err error) {
	if !r.begun {
		r.begun = true
		if err := r.open(r.Log.previous()); err != nil {
			return nil, err
		}
	}
	// Look for a rotation before reading, so that the old file is finished by the time that it is left.
	for hasRotated := true; hasRotated && err == nil; {
		hasRotated = r.isBehind()
		if entries, err = r.readOn(entries); err == nil && hasRotated {
			err = r.open(r.Log.Path)
		}
	}
	return entries, err
}

// isBehind reports whether the log is now another file than the one being read.
func (r *Reader) isBehind() bool {
	current, err := os.Stat(r.Log.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	held, _ := r.file.Stat() // with no file, they are not the same
	return !os.SameFile(held, current)
}

func (r *Reader) open(path string) (err error) {
	r.Close()
	if r.file, err = home.Open(path, os.O_RDONLY); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (r *Reader) readOn(entries []Entry) ([]Entry, error) {
	if r.file == nil {
		return entries, nil
	}
	for lines := bufio.NewReader(r.file); ; r.partial = nil {
		line, err := lines.ReadBytes('\n')
		if r.partial = append(r.partial, line...); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return entries, err
		}
		var e Entry
		if json.Unmarshal(r.partial, &e) == nil && e.Action != "" {
			entries = append(entries, e)
		}
	}
}

// Close lets go of the file.
func (r *Reader) Close() {
	_ = r.file.Close() // it was only read, or is nil
	r.file, r.partial = nil, nil
}
