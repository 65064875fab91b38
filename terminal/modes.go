package terminal

const (
	// ResetPointerModes shows the cursor, and turns off mouse and focus reports. It is safe while a shell is at its prompt.
	ResetPointerModes = "\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l"
	// ResetModes also undoes the rest of what a full-screen program may have asked for: the alternate screen, a scroll region,
	// colours, no wrapping, application keys and bracketed paste.
	// It enters that screen first, so that on the main one the cursor stays put.
	ResetModes = "\x1b[?1049h\x1b[r\x1b[?1049l\x1b[0m\x1b[?7h\x1b[?1l\x1b>\x1b[?2004l" + ResetPointerModes
)
