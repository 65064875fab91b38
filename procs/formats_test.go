package procs

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/detect"
)

func TestParseProcArgs(t *testing.T) {
	path, got := parseProcArgs([]byte("\x02\x00\x00\x00/bin/zsh\x00\x00\x00-zsh\x00a b\x00SECRET=x\x00"))
	if path != "/bin/zsh" || !slices.Equal(got, []string{"-zsh", "a b"}) {
		t.Errorf("got %q and %q", path, got)
	}
}

func TestParseStat(t *testing.T) {
	want := Process{PID: 7, Parent: 3, Group: 5, Foreground: 9, TTY: 34816, Name: "tmux: a) b", Started: 77, Leader: true, Forked: true}
	if got, live := parseStat("7 (tmux: a) b) S 3 5 7 34816 9 4194368 0 0 0 0 0 0 0 0 20 0 1 0 77 0"); got != want || !live {
		t.Errorf("got %+v", got)
	}
}

// The next two tests lay out records by the offsets in macOS's headers. Every other byte is noise.

func TestParsePathInfo(t *testing.T) {
	record := func(path string) []byte {
		all := bytes.Repeat([]byte{'#'}, 2352)
		copy(all[152:], path)
		return all
	}
	longest := "/" + strings.Repeat("x", 1023)
	for name, c := range map[string]struct {
		record []byte
		want   string
	}{
		"a directory":         {record("/Users/a b/caf\u00e9\n\x00/older"), "/Users/a b/caf\u00e9\n"},
		"one that has no end": {record(longest), longest},
		"none":                {record("\x00"), ""},
		"a failed call":       {nil, ""},
		"a short record":      {record("/tmp\x00")[:2351], ""},
	} {
		if got := parsePathInfo(c.record); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestParseTaskInfo(t *testing.T) {
	record := func(threads, runnable uint32) []byte {
		all := bytes.Repeat([]byte{0x7f}, 96)
		binary.LittleEndian.PutUint64(all[16:], 1<<40)
		binary.LittleEndian.PutUint64(all[24:], 7)
		binary.LittleEndian.PutUint32(all[84:], threads)
		binary.LittleEndian.PutUint32(all[88:], runnable)
		return all
	}
	for name, c := range map[string]struct {
		record []byte
		count  threadCount
		want   detect.Activity
	}{
		"it computes":            {record(1, 1), threadCount{1, 1, 1<<40 + 7}, detect.Working},
		"it sleeps":              {record(1, 0), threadCount{1, 0, 1<<40 + 7}, detect.Unobserved},
		"one thread may read":    {record(300, 299), threadCount{300, 299, 1<<40 + 7}, detect.Unobserved},
		"another user's process": {nil, threadCount{}, detect.Unobserved},
		"a short record":         {record(1, 1)[:92], threadCount{}, detect.Unobserved},
	} {
		if got := parseTaskInfo(c.record); got != c.count || got.activity() != c.want {
			t.Errorf("%s: got %+v, which is %v", name, got, got.activity())
		}
		if rest := c.count.rest(); rest.IsAsleep != (name == "it sleeps") || rest.IsKnown() != (len(c.record) == 96) {
			t.Errorf("%s: got %+v", name, rest)
		}
	}
}
