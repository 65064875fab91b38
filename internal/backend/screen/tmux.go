package screen

import "bytes"

// `tmux -CC` starts with a DCS string that opens with these bytes. From then on it prints a protocol for the terminal
// app, with the text of all its panes in it. None of that is shown. Each line starts with %, but for those in a reply.
const tmuxControlStart = "1000p"

// InTmuxControlMode reports whether the output is that of a `tmux -CC`.
func (s *Screen) InTmuxControlMode() bool { return s.state == inTmux }

// stepString takes a byte of a DCS string or the like, and watches for the start of tmux's control mode.
func (s *Screen) stepString(b byte) {
	if len(s.osc) > len(tmuxControlStart) {
		return
	}
	if s.osc = append(s.osc, b); string(s.osc) == "P"+tmuxControlStart {
		s.state, s.osc, s.inTmuxReply = inTmux, s.osc[:0], false
	}
}

// stepTmux takes a byte in control mode. That ends at the first line that is not tmux's, so it also ends if tmux is killed.
func (s *Screen) stepTmux(b byte) {
	const longestWord = len("%begin ")
	startsWith := func(word string) bool { return bytes.HasPrefix(s.osc, []byte(word)) }
	switch {
	case b == '\r' || b == '\n':
		s.inTmuxReply = startsWith("%begin ") || s.inTmuxReply && !startsWith("%end ") && !startsWith("%error ") && !startsWith("%exit")
		s.osc = s.osc[:0]
	case len(s.osc) == 0 && b != '%' && !s.inTmuxReply:
		s.state = inText
		s.step(b)
	case len(s.osc) < longestWord:
		s.osc = append(s.osc, b)
	}
}
