//go:build unix

package iterm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"termpilot/terminal"
)

// Detail says which transport is in use and why, for `termpilot doctor`.
func (b *Backend) Detail(ctx context.Context) string {
	t, err := b.link.connect(ctx)
	if err != nil {
		return fmt.Sprintf("by AppleScript, since %v", err)
	}
	return "by iTerm2's API, protocol " + t.conn.Protocol
}

// Plain returns a backend for the same sessions, which opens tabs that do not run the wrapper. Unless byAPI is set, it avoids the API.
func (b *Backend) Plain(byAPI bool) *Backend {
	if byAPI {
		return &Backend{scripts: b.scripts, link: b.link}
	}
	options := b.link.options
	options.UseAPI, options.Wrappers = func() bool { return false }, nil
	return New(options)
}

// UsesAPI reports whether the API is connected.
func (b *Backend) UsesAPI() bool { return b.link.current() != nil }

// CompareTransports reads an idle session by both transports, and fails unless they agree. Its error holds none of the text.
func (b *Backend) CompareTransports(ctx context.Context, id string) (lines int, err error) {
	t, err := b.link.connect(ctx)
	if err != nil {
		return 0, err
	}
	read := func(by transport) (terminal.Text, error) { return onlyText(by.read(ctx, []string{SessionID(id)}, 0)) }
	// A prompt may still be drawing, or hold a clock.
	for range maxTries {
		byAPI, apiErr := read(t)
		byScript, scriptErr := read(b.scripts)
		if err := errors.Join(apiErr, scriptErr); err != nil {
			return 0, err
		}
		if lines, err = len(byAPI.Lines), compare(byAPI, byScript); err == nil {
			break
		}
	}
	return lines, err
}

func compare(byAPI, byScript terminal.Text) error {
	// The transports may show a tab as itself or as spaces.
	sameWords := func(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
	var differs string
	switch {
	case byAPI.Info.TTY != byScript.Info.TTY:
		differs = "tty"
	case byAPI.Columns != byScript.Columns:
		differs = "width"
	case !slices.EqualFunc(byAPI.Lines, byScript.Lines, sameWords):
		differs = fmt.Sprintf("text (%d lines and %d)", len(byAPI.Lines), len(byScript.Lines))
	default:
		return nil
	}
	return fmt.Errorf("the API and AppleScript differ on a session's %s; set iterm_api = false, and report this", differs)
}
