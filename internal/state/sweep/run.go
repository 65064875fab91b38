package sweep

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"termpilot/internal/state/home"
	"termpilot/procs"
)

const (
	// keepUnowned is how long a script or pipe is kept if its name does not say whose it is. Each is needed only for a moment.
	keepUnowned = time.Minute
	// socketInterval is the least time between two looks at the sockets, which hold no secrets and may be many.
	socketInterval = time.Second
)

var (
	// scratchName matches what [home.ScratchName] names, and gives its owner. A name that is only one number has no owner.
	scratchName = regexp.MustCompile(`^(?:pipe-|launch-)?(?:(\d+)-)?\d+(?:\.answer)?$`)
	// socketName matches the socket of an editor's window or of a `termpilot shell`, and gives its process.
	socketName = regexp.MustCompile(`^[a-z]+-(\d+)(?:-[0-9a-f]+)?\.sock$`)
)

// sweepRun removes the scripts, pipes and sockets of processes that have ended.
func (s *Sweeper) sweepRun(table *procs.Snapshot) {
	dir := s.home.Run()
	entries, _ := os.ReadDir(dir) // there may be none yet
	socketsAreDue := time.Since(s.socketsSwept) >= socketInterval
	if socketsAreDue {
		s.socketsSwept = time.Now()
	}
	for _, entry := range entries {
		var isLeftOver bool
		path := filepath.Join(dir, entry.Name())
		if filepath.Ext(path) == ".sock" {
			isLeftOver = socketsAreDue && isDeadSocket(path, table)
		} else {
			isLeftOver = isAbandoned(entry, table)
		}
		if isLeftOver && home.CheckPrivate(dir) == nil {
			_ = os.RemoveAll(path) // another process may have got there first
		}
	}
}

// isAbandoned reports whether an entry is a script or a pipe whose owner has ended.
func isAbandoned(entry fs.DirEntry, table *procs.Snapshot) bool {
	m := scratchName.FindStringSubmatch(entry.Name())
	if m == nil {
		return false
	}
	file, err := entry.Info()
	if err != nil {
		return false
	}
	pid, err := strconv.Atoi(m[1])
	if err != nil {
		return time.Since(file.ModTime()) > keepUnowned
	}
	if owner, found := table.Process(pid); found {
		return pid != os.Getpid() && !wasThereAt(owner, file.ModTime())
	}
	return table.Ended(procs.Process{PID: pid})
}

func isDeadSocket(path string, table *procs.Snapshot) bool {
	m := socketName.FindStringSubmatch(filepath.Base(path))
	if m == nil {
		return false
	}
	pid, _ := strconv.Atoi(m[1]) // the pattern admits only numbers
	if _, found := table.Process(pid); found {
		return false
	}
	conn, err := net.DialTimeout("unix", path, askLimit) // its process may only be out of sight, as in a container
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
