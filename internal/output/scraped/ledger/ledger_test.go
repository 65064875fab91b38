package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNumbersSurviveScrolling(t *testing.T) {
	const kept, screen = 1000, 24
	random := rand.New(rand.NewPCG(1, 2))
	all, l := []string{"first", "second"}, Ledger{}
	for range 300 {
		first := max(len(all)-kept, 0)
		match := Unmarshal(l.Marshal()).Align(all[first:])
		if match.First != int64(first) || !match.Found {
			t.Fatalf("got %+v, want first line %d", match, first)
		}
		l = Record(all[first:], match, max(len(all)-first-screen, 0), max(len(all)-first-screen, 0))

		all = append(all, fmt.Sprint("run ", len(all)))
		all = append(all, slices.Repeat([]string{"tick", "tock", ""}[:1+random.IntN(3)], random.IntN(100))...)
		all = append(all, "$")
	}
}

func TestWhatCannotBeKnownIsSaid(t *testing.T) {
	same := slices.Repeat([]string{"y"}, 1000)
	if match := Record(same, Match{First: 50}, 976, 976).Align(same); !match.Ambiguous {
		t.Errorf("a text of one repeated line gave %+v", match)
	}
	if match := Record([]string{"a", "b", "c"}, Match{First: 50}, 0, 0).Align([]string{"x", "y", "z"}); match.Found || match.First <= 53 {
		t.Errorf("an unrelated text gave %+v", match)
	}
	if match := Record([]string{"a", "1%", "2%", "end"}, Match{First: 50}, 0, 0).Align([]string{"a", "9%", "8%", "end"}); match.First != 50 {
		t.Errorf("a redraw gave %+v", match)
	}
}

func TestTopLineThatHasLostItsFirstRows(t *testing.T) {
	old := Record([]string{"a long, wrapped line", "b", "c", "$"}, Match{First: 50}, 3, 3)
	if match := old.Align([]string{"wrapped line", "b", "c", "$ ls", "$"}); match.First != 50 || !match.Found {
		t.Errorf("got %+v", match)
	}
}

func TestTailBelongsToOneLedger(t *testing.T) {
	l := Record([]string{"a", "b"}, Match{First: 5}, 1, 1)
	l.Tail = &Tail{Row: 7, Floor: 2}
	stored := l.Marshal()
	if got := Unmarshal(append(stored, "the rest of a longer one"...)); !got.Equal(l) {
		t.Errorf("got %+v", got)
	}
	copy(stored, Record([]string{"b", "c"}, Match{First: 6}, 1, 1).Marshal()) // as the first release overwrites it
	if got := Unmarshal(stored); got.Start() != 6 || got.Tail != nil {
		t.Errorf("got %+v", got)
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(Record([]string{"a", "b"}, Match{First: 5}, 1, 1).Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		if l := Unmarshal(data); l.Count < 1<<16 && l.First < 1<<60 && l.Align([]string{"a", "b", "c"}).First < l.Start() {
			t.Errorf("numbers went backwards from %+v", l.header)
		}
	})
}
