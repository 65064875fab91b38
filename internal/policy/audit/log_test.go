package audit

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"

	"termpilot/internal/testkit/rig"
)

func TestLogRotatesWithoutLosingLines(t *testing.T) {
	log := Log{Path: t.TempDir() + "/audit.jsonl"}
	const writers, each = 4, 700 // one rotation's worth
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			for range each {
				if err := log.Write(Entry{Input: strings.Repeat("x", 5000)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	lines := 0
	for _, path := range []string{log.Path + ".1", log.Path} {
		data, err := os.ReadFile(path)
		if err != nil || len(data) > maxLogBytes+writers*3000 {
			t.Fatalf("%s has %d bytes, %v", path, len(data), err)
		}
		for line := range strings.Lines(string(data)) {
			if json.Valid([]byte(line)) {
				lines++
			}
		}
	}
	if lines != writers*each {
		t.Errorf("%d whole lines, want %d", lines, writers*each)
	}
}

func TestLogRotatesUnderAReader(t *testing.T) {
	log := Log{Path: t.TempDir() + "/audit.jsonl"}
	reader := Reader{Log: log}
	defer reader.Close()
	for _, action := range []string{"first", "second", "third"} {
		rig.Must(t, log.Write(Entry{Action: action}))
		rig.Must(t, log.append([]byte(strings.Repeat(" ", maxLogBytes)+"\n")))
		if _, err := os.Stat(log.Path); err == nil {
			t.Fatalf("the full log was not set aside after the %s entry", action)
		}
		rig.Must(t, log.Check()) // this starts the next, which the reader then holds open
		if entries, err := reader.Read(); err != nil || len(entries) != 1 || entries[0].Action != action {
			t.Fatalf("after the %s entry, the reader got %v, %v", action, entries, err)
		}
	}
}

func TestAnotherProgramThatHoldsTheLogStopsNoWrite(t *testing.T) {
	log := Log{Path: t.TempDir() + "/audit.jsonl"}
	rig.Must(t, os.WriteFile(log.Path, []byte(strings.Repeat(" ", maxLogBytes)+"\n"), 0o600))
	viewer, err := os.Open(log.Path) // on Windows, this keeps it from being renamed
	rig.Must(t, err)
	rig.Must(t, log.Write(Entry{Action: "first"}))
	rig.Must(t, viewer.Close())
	rig.Must(t, log.Write(Entry{Action: "second"}))
	if old, err := os.ReadFile(log.previous()); !strings.Contains(string(old), "first") {
		t.Errorf("the full log was not set aside: %v", err)
	}
}
