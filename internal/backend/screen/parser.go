package screen

import "unicode/utf8"

const (
	maxParams      = 32
	maxParam       = 9999
	maxStringBytes = 512

	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f
)

type state uint8

const (
	inText state = iota
	inEscape
	inCSI
	inOSC
	inString // DCS, APC and the like, which are skipped
	inTmux   // see [tmuxControlStart]
)

// parser holds all that a sequence or a character split across writes needs.
// It knows UTF-8 alone: a byte from 0x80 up is never a control.
type parser struct {
	state        state
	partial      []byte // the start of a character
	prefix       byte   // the '?' of a private CSI, and its like
	intermediate byte
	params       [maxParams]int
	lastParam    int
	afterColon   uint32 // has a bit for each parameter that follows a colon
	osc          []byte // the text of an OSC, or the start of another string or of a line of tmux's
	inTmuxReply  bool
}

// Write interprets a program's output. It never fails.
func (s *Screen) Write(p []byte) (int, error) {
	for i := 0; i < len(p); {
		if s.state == inText && len(s.partial) == 0 {
			start := i
			for i < len(p) && ' ' <= p[i] && p[i] < del {
				i++
			}
			if i > start {
				s.printASCII(p[start:i])
				continue
			}
			if p[i] == '\r' || p[i] == '\n' { // a flood is mostly these
				s.control(p[i])
				i++
				continue
			}
		}
		s.step(p[i])
		i++
	}
	return len(p), nil
}

func (s *Screen) step(b byte) {
	if len(s.partial) > 0 && utf8.RuneStart(b) {
		s.partial = s.partial[:0]
		s.print(utf8.RuneError)
	}
	switch {
	case s.state == inTmux:
		s.stepTmux(b)
	case b == esc, b == bel && s.state == inOSC:
		if s.state == inOSC {
			s.command(string(s.osc))
		}
		s.state, s.intermediate = inEscape, 0
		if b == bel {
			s.state = inText
		}
	case b == can, b == sub:
		s.state = inText
	case s.state == inOSC:
		if b >= ' ' && len(s.osc) < maxStringBytes {
			s.osc = append(s.osc, b)
		}
	case s.state == inString:
		s.stepString(b)
	case b == del:
	case b < ' ':
		s.control(b)
	case s.state == inEscape:
		s.stepEscape(b)
	case s.state == inCSI:
		s.stepCSI(b)
	default:
		s.stepText(b)
	}
}

func (s *Screen) stepText(b byte) {
	s.partial = append(s.partial, b)
	if !utf8.FullRune(s.partial) {
		return
	}
	r, _ := utf8.DecodeRune(s.partial)
	s.partial = s.partial[:0]
	if r < del || r >= 0xa0 {
		s.print(r)
	}
}

func (s *Screen) stepEscape(b byte) {
	if b < '0' {
		s.intermediate = b
		return
	}
	s.state = inText
	switch {
	case s.intermediate != 0:
		s.escape(b)
	case b == '[':
		s.state, s.prefix, s.params, s.lastParam, s.afterColon = inCSI, 0, [maxParams]int{}, 0, 0
	case b == ']':
		s.state, s.osc = inOSC, s.osc[:0]
	case b == 'P', b == 'X', b == '^', b == '_', b == 'k':
		s.state, s.osc = inString, append(s.osc[:0], b)
	default:
		s.escape(b)
	}
}

func (s *Screen) stepCSI(b byte) {
	switch {
	case b < '0':
		s.intermediate = b
	case b <= '9':
		p := &s.params[s.lastParam]
		*p = min(*p*10+int(b-'0'), maxParam)
	case b <= ';':
		s.lastParam = min(s.lastParam+1, maxParams-1)
		if b == ':' {
			s.afterColon |= 1 << s.lastParam
		}
	case b <= '?':
		s.prefix = b
	default:
		s.state = inText
		s.sequence(b)
	}
}
