package store

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"termpilot/internal/output/scraped/ledger"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
)

// The files in testdata are as a release stored them. Add to them, and never rewrite them.
func TestFormat1OpensWhole(t *testing.T) {
	s := New("testdata/format1")
	record, err := s.Load("tmux-a")
	rig.Must(t, err)
	again, err := json.Marshal(record)
	rig.Must(t, err)
	stored, err := os.ReadFile(s.path("tmux-a", recordFile))
	rig.Must(t, err)
	if string(again) != strings.TrimSpace(string(stored)) {
		t.Errorf("the record\n%s\nwas read as\n%s", stored, again)
	}
	if match := ledger.Unmarshal(s.Ledger("tmux-a")).Align([]string{"two", "three", "four", "$"}); match.First != 41 || !match.Found {
		t.Errorf("the ledger gave %+v", match)
	}
	if byID, byRoot := s.Sharing("tmux-a"), s.SharingOfRoot("4242.1798378247"); byID != ReadOnly || byRoot != ReadOnly {
		t.Errorf("it is shared as %q, and by its first process as %q", byID, byRoot)
	}
}

func TestRecordGrowsAndShrinks(t *testing.T) {
	s := New(t.TempDir() + "/terminals")
	for _, name := range []string{"short", strings.Repeat("long", 100), ""} {
		_, err := s.Update("pty-a", func(r *Record) { r.Name = name })
		rig.Must(t, err)
		if got, err := s.Load("pty-a"); err != nil || got.Name != name {
			t.Errorf("got %q, %v; want %q", got.Name, err, name)
		}
	}
}

func TestUnreadableRecordIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{`{"version":2,"owned":true}`: "later termpilot", `{"version":1,"own`: "damaged"} {
		s := New(t.TempDir() + "/terminals")
		rig.Must(t, home.MakePrivate(s.dir))
		rig.Must(t, os.WriteFile(s.path("pty-a", recordFile), []byte(text), 0o600))
		_, err := s.Update("pty-a", func(r *Record) { r.Name = "new" })
		after, _ := os.ReadFile(s.path("pty-a", recordFile))
		if err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%s gave %v, and became %s", text, err, after)
		}
	}
}

func TestScreensAreKeptWithinABound(t *testing.T) {
	s, hashes := New(t.TempDir()+"/terminals"), bytes.Repeat([]byte{1, 2, 3, '\n'}, 50)
	for key := range uint32(2000) {
		s.SaveScreen("pty-a", key, hashes)
	}
	file, err := os.Stat(s.path("pty-a", screensFile))
	if err != nil || file.Size() > maxScreensBytes+1000 {
		t.Errorf("the file: %v, %v", file, err)
	}
	if !bytes.Equal(s.LoadScreen("pty-a", 1800), hashes) || !bytes.Equal(s.LoadScreen("pty-a", 1999), hashes) || len(s.LoadScreen("pty-a", 0)) > 0 {
		t.Error("it has not kept just the latest")
	}
}
