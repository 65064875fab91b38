package control

import (
	"context"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"termpilot/terminal"
)

const (
	// promptLimit is how long a finished command's result waits for the next prompt.
	promptLimit = 2 * time.Second
	// markerLimit is how long it waits for the end marker to reach the screen.
	markerLimit = time.Second
)

var digits = regexp.MustCompile(`\d+`)

// promptHash identifies a prompt line, whatever its clock or counter says.
func promptHash(line string) uint32 {
	return crc32.ChecksumIEEE([]byte(digits.ReplaceAllString(strings.Join(strings.Fields(line), " "), "0")))
}

// atKnownPrompt reports whether the last line is one that was proved to be an empty prompt.
func (v *view) atKnownPrompt() bool {
	return v.text.Last() != "" && slices.Contains(v.record.Prompts, promptHash(v.text.Last()))
}

// promptEnd returns the symbol that ends the last line, if one does.
func (v *view) promptEnd() string {
	if r, size := utf8.DecodeLastRuneInString(terminal.WithoutRightPrompt(v.text.Last(), v.text.Columns)); size > 0 && (unicode.IsSymbol(r) || r == '#' || r == '%') {
		return string(r)
	}
	return ""
}

// showsPrompt reports whether the last line looks like a prompt. It only ends a wait early, and decides nothing.
func (v *view) showsPrompt() bool { return v.atKnownPrompt() || v.promptEnd() != "" }

// promptIsBack reports whether a prompt like the one that the last command was typed at has followed it.
func (v *view) promptIsBack() bool {
	run := v.record.Run
	if run == nil || v.text.Alternate || v.text.End-1 <= run.Line {
		return false
	}
	if v.status.State == terminal.Idle && v.status.Modes.Canonical && !v.status.Unsure {
		return true // the kernel tells a plain sh's prompt from its read builtin
	}
	// A likeness is enough only where the kernel can add that the shell's editor is reading.
	end := v.promptEnd()
	return v.atKnownPrompt() || !run.Shell.Inline && end != "" && strings.Contains(run.PromptEnd+"$#%❯", end)
}

// awaitPrompt waits for a shell that is busy with its own hooks, and no longer than limit.
func (v *view) awaitPrompt(ctx context.Context, limit time.Duration) error {
	return orTimeUp(poll(ctx, limit, func() (bool, error) {
		v.inspect()
		return !v.status.MayBeInHook(), nil
	}))
}

// awaitEnd lets the text catch up with a command that has reported its end: its
// marker, and then the next prompt. The process table says nothing of a remote shell.
func (v *view) awaitEnd(ctx context.Context, nonce string, remote bool) (err error) {
	marked := func() bool {
		_, _, ok := findMarker(v.text, nonce, true)
		return ok || v.text.Info.Exited
	}
	prompted := func() bool {
		end, _, ok := findMarker(v.text, nonce, true)
		return ok && (v.executor() != nil || v.text.End > end && v.showsPrompt()) || v.text.Info.Exited
	}
	if v.wakes() { // most prompts come at once, and waking for one is quicker than polling the tty
		err = orTimeUp(v.lookUntil(ctx, 10*time.Millisecond, prompted))
	}
	if err == nil && !remote {
		err = v.awaitPrompt(ctx, promptLimit)
	}
	if err == nil {
		err = v.lookUntil(ctx, markerLimit, marked)
	}
	if err == nil {
		err = v.lookUntil(ctx, settleTime, prompted)
	}
	return orTimeUp(err)
}
