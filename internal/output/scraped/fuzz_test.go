package scraped

import (
	"context"
	"strings"
	"testing"

	"termpilot/internal/backend/screen"
	"termpilot/internal/output"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// hiddenLine is what package output puts in the place of a marker's line, and must never give out.
const hiddenLine = "\x02"

// forgetful is an [output.Screens] that remembers none.
type forgetful struct{}

func (forgetful) SaveScreen(string, uint32, []byte) {}
func (forgetful) LoadScreen(string, uint32) []byte  { return nil }

// FuzzTranscript cuts all that can be cut from a small screen, as it is before and after some more output.
func FuzzTranscript(f *testing.F) {
	f.Add("$ ", "ec\x1b[2mho\x1b[2D\r\n\x1b[7ma\tb\x1b[m\r\n [termpilot abcdefgh, exit 0]\r\n$ ", "echo", uint8(9))
	f.Add("$ ", strings.Repeat("x", 20<<10)+"\r\n"+strings.Repeat("same\r\n", 90), strings.Repeat("x", 20<<10), uint8(200))
	f.Add("a\r\n\x1b[?1049hb", "\x1b[?1049l\x1b[H\x1b[2J\x1b[3J好", "a\nb", uint8(1))
	f.Fuzz(func(t *testing.T, before, after, typed string, size uint8) {
		s, ctx, maxBytes := screen.New(12, 4, 64<<10), t.Context(), int(size)+1
		read := func(printed string) output.Transcript {
			_, _ = s.Write([]byte(printed))
			return output.Transcript{
				Terminal: "pty-a", Recent: s.Text(terminal.Span{To: terminal.Latest, Lines: 3, Tail: true}), Redact: true,
				AtPrompt: true, Screens: forgetful{},
				Fetch: func(_ context.Context, span terminal.Span) (terminal.Text, error) { return s.Text(span), nil },
			}
		}
		first := read(before)
		cursor, _ := first.EndCursor(ctx)
		run := &store.Run{Typed: first.Fingerprint(typed), Tracking: store.Tracking{Nonce: "abcdefgh"}}
		now := read(after)

		site, _ := now.FindInput(ctx, run.Typed)
		from, _ := afterCommand(site, run)
		out, _ := now.Output(ctx, from, now.Recent.End, output.Shape{MaxBytes: maxBytes, Keep: "kept"})
		changes, err := now.Since(ctx, cursor, output.Size{Bytes: maxBytes, Lines: 2})
		text, _ := changes.Text()
		view, _ := now.View(ctx, from, out.Text)
		_, _ = find(t, now, []output.Entry{{ID: run.Nonce, Text: typed}}, run.Nonce, true)
		for _, given := range append(view.Highlighted, out.Text, text) {
			if err != nil || strings.Contains(given, hiddenLine) {
				t.Errorf("got %q, %v", given, err)
			}
		}
		if len(out.Text) > maxBytes || len(text) > maxBytes {
			t.Errorf("%q or %q is over %d bytes", out.Text, text, maxBytes)
		}
	})
}
