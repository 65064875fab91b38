package audit

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"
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
