package journal

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"time"

	"termpilot/internal/state/home"
)

// longest bounds what is read of a journal. The hooks keep one far shorter.
const longest = 8 << 20

// lostFile is an empty file that a hook makes beside the journal when it fails to record a command. Being
// empty, it needs no space on the disk. The next hook that can write adds a "lost" line, and then deletes it.
const lostFile = "lost"

// A Reader reads a journal again and again, and parses only what has been added. The zero Reader is ready to use.
type Reader struct {
	file   fs.FileInfo // as it was last read
	parsed int64       // how much of it has been parsed
	parser parser
}

// Read returns what a directory's journal says, which is valid until the next Read. One that cannot be read says nothing.
func (r *Reader) Read(d Dir) Log {
	_, err := os.Lstat(d.File(lostFile)) // before the journal is read, since the file is deleted after its line is written
	log := r.read(d.File(journalFile))
	if err == nil {
		return log.withGap()
	}
	return log
}

func (r *Reader) read(path string) Log {
	if file, err := os.Stat(path); err == nil && r.file != nil && os.SameFile(r.file, file) && r.file.Size() == file.Size() {
		return r.parser.Log
	}
	if err := r.catchUp(path); err != nil {
		*r = Reader{}
	}
	return r.parser.Log
}

// MayBeBehind reports whether commands may have run that the latest Read does not even show as lost: the journal
// ends in part of a line, or cannot be opened for writing. On a read-only disk, a hook has no way to say that it has failed.
func (r *Reader) MayBeBehind(d Dir) bool {
	if r.file == nil || r.parsed < r.file.Size() {
		return true
	}
	f, err := home.Open(d.File(journalFile), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return true
	}
	_ = f.Close() // nothing was written
	return false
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
