package output

import (
	"context"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/output/redact"
	"termpilot/terminal"
)

// countingFetches returns a transcript of lines that has only the last few at hand.
func countingFetches(lines []string, fetches *int) Transcript {
	all := terminal.Text{Lines: lines, End: int64(len(lines)), Columns: 80}
	recent, _ := all.Select(terminal.Span{To: terminal.Latest, Lines: 20, Tail: true})
	return Transcript{Recent: recent, Redact: true, Fetch: func(_ context.Context, span terminal.Span) (terminal.Text, error) {
		*fetches++
		text, _ := all.Select(span)
		text.Lines = slices.Clone(text.Lines)
		return text, nil
	}}
}

func TestMaskingDoesNotDependOnTheSpan(t *testing.T) {
	long := strings.Repeat("long ", 1500)
	lines := slices.Concat(
		[]string{"- name: DB_PASSWORD", "  value: hunter2", long, "secret: |", "  one", "  two", long, "-----BEGIN " + "PRIVATE KEY-----"},
		slices.Repeat([]string{strings.Repeat("Q7ZK", 16)}, 40),
		[]string{"$", "TOKEN=" + strings.Repeat("a1", 37)}, slices.Repeat([]string{strings.Repeat("a1", 40)}, 20), []string{"a1", "$"})
	want := redact.Mask(lines, 80)
	tr := countingFetches(lines, new(0))
	for edge := range int64(len(lines)) {
		for _, span := range []terminal.Span{
			{From: edge, To: edge + 1}, {From: edge, To: terminal.Latest, Lines: 2}, {From: edge, To: terminal.Latest, Bytes: 100},
			{To: edge + 1, Lines: 2, Tail: true}, {To: edge + 1, Bytes: 100, Tail: true},
		} {
			plain, _ := tr.unmasked(t.Context(), span)
			got, err := tr.lines(t.Context(), span)
			if err != nil || got.Start != plain.Start || !slices.Equal(got.Lines, want[plain.Start:plain.After()]) {
				t.Fatalf("%+v gives %.80q from line %d, %v", span, got.Lines, got.Start, err)
			}
		}
	}
}

func TestMaskingOrdinaryTextCostsNoFetch(t *testing.T) {
	lines := slices.Repeat([]string{"GET /index.html 200"}, 500)
	for span, want := range map[terminal.Span]int{
		{To: terminal.Latest, Lines: 10, Tail: true}:   0,
		{To: terminal.Latest, Bytes: 100, Tail: true}:  0,
		{To: terminal.Latest, Bytes: 2000, Tail: true}: 1,
		{From: 100, To: 103}:                           1,
	} {
		fetches := 0
		if _, err := countingFetches(lines, &fetches).lines(t.Context(), span); err != nil || fetches != want {
			t.Errorf("%+v takes %d fetches, not %d: %v", span, fetches, want, err)
		}
	}
}
