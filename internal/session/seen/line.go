package seen

import (
	"fmt"
	"hash/crc32"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/session"
	"termpilot/terminal"
)

// This file tells whether the line at the cursor is as a caller left it, or the person has typed there since.

// PromptName tells the present prompt from the terminal's earlier ones. With more than zero, it names the one so many lines on.
func PromptName(s *session.Session, linesOn int) string {
	if sh := s.Hook(); sh.Can.Key && s.Procs.Foreground.LooksIdle() {
		return sh.Prompt
	}
	return fmt.Sprint("line ", s.Text().CaretLine().Number+1+int64(linesOn))
}

// LineHash returns a hash of the line at the cursor. It is not zero, even for an empty line.
func LineHash(s *session.Session) uint32 {
	return crc32.ChecksumIEEE([]byte("\n" + s.Text().CaretLine().Text()))
}

// ShowsOwnLine reports whether a caller began the line at this prompt, and the person has not been seen to add to it.
func ShowsOwnLine(s *session.Session) bool {
	own, text := s.Record.OwnLine, s.Text()
	switch {
	case text.Typing == terminal.HalfTyped || own.Prompt != PromptName(s, 0):
		return false
	case own.Hash != 0:
		return own.Hash == LineHash(s)
	}
	mayYetShow := time.Since(s.Record.LastInput().At) < detect.HandoverLimit+text.Info.Lag
	return mayYetShow || output.EndsWith(text.CaretLine().Text(), own.End)
}

// ShowsLineAsLeft reports whether the line at the cursor is the one that a caller's last input led to.
func ShowsLineAsLeft(s *session.Session) bool {
	if sent := s.Record.Sent; sent != nil && sent.Left == 0 { // the caller did not wait to see
		return s.Text().CaretLine().Number-sent.Line <= int64(max(len(sent.Echoes), 1))
	}
	return s.Record.LastInput().Left == LineHash(s)
}
