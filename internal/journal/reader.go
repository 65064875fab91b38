package journal

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"time"

	"termpilot/internal/home"
)

// longest bounds what is read of a journal. The hooks keep one far shorter.
const longest = 8 << 20

// A Reader reads a journal again and again, and parses only what has been added. The zero Reader is ready to use.
type Reader struct {
	file   fs.FileInfo // as it was last read
	parsed int64       // how much of it has been parsed
	parser parser
}

// Read returns what a directory's journal says, which is valid until the next Read. One that cannot be read says nothing.
func (r *Reader) Read(d Dir) Log {
	path := d.File(journalFile)
	if file, err := os.Stat(path); err == nil && r.file != nil && os.SameFile(r.file, file) && r.file.Size() == file.Size() {
		return r.parser.Log
	}
	if err := r.catchUp(path); err != nil {
		*r = Reader{}
	}
	return r.parser.Log
}

// Written returns when the journal had last been added to, as of the latest Read, or the zero time.
func (r *Reader) Written() time.Time {
	if r.file == nil {
		return time.Time{}
	}
	return r.file.ModTime()
}

func (r *Reader) catchUp(path string) error {
	f, err := home.Open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	file, err := f.Stat()
	if err != nil {
		return err
	}
	// A journal only grows, until it is replaced by a shorter file.
	if r.file == nil || !os.SameFile(r.file, file) || file.Size() < r.parsed {
		*r = Reader{}
	}
	added := make([]byte, min(file.Size()-r.parsed, longest))
	if _, err := f.ReadAt(added, r.parsed); err != nil && err != io.EOF {
		return err
	}
	whole := added[:bytes.LastIndexByte(added, '\n')+1]
	r.parser.parse(string(whole))
	r.file, r.parsed = file, r.parsed+int64(len(whole))
	return nil
}
