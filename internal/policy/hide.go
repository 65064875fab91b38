package policy

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/session"
	"termpilot/internal/state/home"
	"termpilot/terminal"
)

// exitAfterKeysLimit is how soon after keys were sent a shell must have ended, for those keys to be all that it did.
const exitAfterKeysLimit = 3 * time.Second

// CheckVisible fails for a terminal that is hidden or not shared, exactly as for one that never existed.
// A terminal that shows such a one is hidden too, and so is one that might.
// A rule that matches is saved in the terminal's record.
func (g *Guard) CheckVisible(ctx context.Context, s *session.Session) error {
	if g.isPerson {
		return nil
	}
	if g.isUnshared(s) {
		return session.NotFound(s.ID)
	}
	shown, err := g.Shown(ctx, s)
	if err != nil && g.hidesAny() || slices.ContainsFunc(shown, g.isUnshared) || g.rulesHideAny(ctx, append(shown, s)) {
		return session.NotFound(s.ID)
	}
	return nil
}

// hidesAny reports whether a terminal that cannot be found might be one that agents are not to see.
func (g *Guard) hidesAny() bool {
	files, multiplexer := g.policy.Sessions.Store, g.policy.Multiplexer
	return len(g.settings.Hide) > 0 || g.settings.OnlyShared ||
		files.HasUnshared(terminal.WrapperBackend) || multiplexer != nil && files.HasUnshared(multiplexer.Traits().Name)
}

// wasHidden reports whether a terminal that can no longer be read was hidden, going by its saved record alone.
func (g *Guard) wasHidden(s *session.Session) bool {
	return !g.isPerson && (g.isUnshared(s) || slices.ContainsFunc(s.Record.HiddenBy, g.isRule))
}

func (g *Guard) isRule(rule string) bool { return slices.Contains(g.settings.Hide, rule) }

// rulesHideAny reports whether the hide rules cover any of some terminals, or the outer terminal of one.
func (g *Guard) rulesHideAny(ctx context.Context, all []*session.Session) bool {
	if len(g.settings.Hide) == 0 {
		return false
	}
	return slices.ContainsFunc(all, func(s *session.Session) bool {
		outer, err := g.Outer(ctx, s)
		hidden := g.matchAndRecord(s) || err != nil || g.tabNameHides(ctx, s)
		if outer == nil {
			return hidden
		}
		for _, rule := range s.Record.HiddenBy { // its text will still be in the outer one when the shell has ended
			if !slices.Contains(outer.Record.HiddenBy, rule) {
				_ = outer.Record.MarkHidden(rule) // if that fails, it is hidden only while it shows s
			}
		}
		return hidden || g.matchAndRecord(outer)
	})
}

// tabNameHides is for a tab that only its wrapper has described. If a rule could match the tab's
// name, it asks the app for that. It reports whether the name is hidden, or might be.
func (g *Guard) tabNameHides(ctx context.Context, s *session.Session) bool {
	couldMatchName := func(rule string) bool { return !filepath.IsAbs(home.Expand(strings.TrimSpace(rule))) }
	if !s.Info().AppNotAsked || !slices.ContainsFunc(g.settings.Hide, couldMatchName) {
		return false
	}
	listed := g.AsListed(ctx, s)
	return listed == nil || g.matchAndRecord(listed)
}

// matchAndRecord reports whether a hide rule matches the terminal, ever has, or might if its directory
// could be read. It records a new match, so that the terminal stays hidden when its shell moves on.
func (g *Guard) matchAndRecord(s *session.Session) bool {
	dir := s.FindDir()
	for _, rule := range g.settings.Hide {
		if slices.Contains(s.Record.HiddenBy, rule) {
			return true
		}
		if matches(rule, append(s.GivenNames(), s.ID), dir) {
			_ = s.Record.MarkHidden(rule) // if that fails, it is hidden only while the rule matches
			return true
		}
	}
	info := s.Info()
	isOnAnotherMachine := info.TTY == "" && info.PID == 0 && !info.Exited
	if dir != "" || isOnAnotherMachine {
		return false
	}
	return slices.ContainsFunc(g.settings.Hide, func(rule string) bool {
		couldMatchDir := strings.ContainsAny(filepath.ToSlash(rule), "/~") || strings.HasPrefix(rule, "*")
		return couldMatchDir && !wasLastSeenOutside(s, rule)
	})
}

// hidesDir returns a test for the directory of a command on record. One that could not be recorded is hidden under any rule.
func hidesDir(rules []string) func(dir string) bool {
	answers := map[string]bool{"": false, "?": len(rules) > 0}
	return func(dir string) bool {
		if _, known := answers[dir]; !known && len(rules) > 0 {
			// The shell's own name for a directory may lead through a link, and the rule may name either.
			resolved, _ := home.RealPath(dir)
			covers := func(rule string) bool { return matches(rule, nil, dir) || matches(rule, nil, resolved) }
			answers[dir] = slices.ContainsFunc(rules, covers)
		}
		return answers[dir]
	}
}

// wasLastSeenOutside is for a shell whose directory cannot be read, usually because it has ended. It reports whether
// the shell has done nothing but act on a caller's input since it was seen in a directory that rule does not hide.
func wasLastSeenOutside(s *session.Session, rule string) bool {
	record, command := s.Record, s.Observe().Command
	if command != nil && command.Tracking == detect.Hook && !command.Ended && slices.Contains(record.Run.NotHiddenBy, rule) {
		return true
	}
	sent, lastActive := record.Sent, cmp.Or(s.Info().LastActivity, time.Now())
	return sent != nil && slices.Contains(sent.NotHiddenBy, rule) && lastActive.Sub(sent.At) < exitAfterKeysLimit
}
