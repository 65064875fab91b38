package store

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"os"

	"termpilot/internal/state/home"
)

// A terminal's screens file has a line for each screen that a cursor has lately been given out for:
// a key, and the hashes of that screen's lines. A failure to save one only makes more lines count as new.

// maxScreensBytes is the size, of some hundreds of screens, at which the older half of the file is dropped.
const maxScreensBytes = 128 << 10

func screenPrefix(key uint32) []byte { return fmt.Appendf(nil, "\n%08x ", key) }

// SaveScreen remembers the hashes of a screen's lines.
func (s Store) SaveScreen(id string, key uint32, hashes []byte) {
	f, err := s.open(context.Background(), id, screensFile, recordLimit)
	if err != nil {
		return
	}
	defer f.Close()
	entry := base64.StdEncoding.AppendEncode(screenPrefix(key), hashes)
	size, _ := f.Seek(0, io.SeekEnd)
	if bytes.Equal(lastBytes(f, size, len(entry)), entry) { // so that polling does not push the others out
		return
	}
	if size > maxScreensBytes {
		entry, size = append(lastBytes(f, size, maxScreensBytes/2), entry...), 0
		_ = f.Truncate(int64(len(entry)))
	}
	_, _ = f.WriteAt(entry, size)
}

func lastBytes(f *os.File, size int64, n int) []byte {
	data := make([]byte, n)
	n, _ = f.ReadAt(data, max(size-int64(n), 0))
	return data[:n]
}

// LoadScreen returns what [Store.SaveScreen] was given, or nil.
func (s Store) LoadScreen(id string, key uint32) []byte {
	f, err := home.OpenLocked(context.Background(), s.path(id, screensFile), os.O_RDONLY, recordLimit)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 2*maxScreensBytes))
	_, entry, _ := bytes.Cut(data, screenPrefix(key))
	entry, _, _ = bytes.Cut(entry, []byte("\n"))
	hashes, _ := base64.StdEncoding.AppendDecode(nil, entry)
	return hashes
}
