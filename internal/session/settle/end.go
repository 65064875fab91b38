package settle

import (
	"context"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/output"
	"termpilot/internal/session"
	"termpilot/internal/state/store"
)

// An End is the end of a command, which its shell has reported and the screen may have yet to show.
type End struct {
	Run *store.Run
	// Marker is the name in the marker that follows the output, or "" if none does.
	Marker string
	// IsRemote is set if the shell is behind ssh or the like, so that the process table tells nothing about it.
	IsRemote bool
	// Deadline ends the wait for the marker, even if more output keeps coming.
	Deadline time.Time
}

// Await lets the screen catch up: first with the rest of the output, and then with the next prompt.
func (e End) Await(ctx context.Context, s *session.Session) error {
	source := s.Source.SourceOf(e.Run.Nonce)
	if err := source.CatchUp(ctx, e.Marker, e.Deadline); err != nil {
		return err
	}
	w := endWait{End: e, session: s}
	_, _, w.hasArrived = output.FindEnd(source.Transcript().Recent, e.Marker)
	_, isShown := s.Source.Transcript().ShowsMarkers(e.Run)
	w.showsMarker = isShown && e.Marker != ""
	for _, step := range []func(context.Context) error{w.quickPrompt, w.promptHooks, w.output, w.prompt} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// An endWait has the steps of [End.Await].
type endWait struct {
	End
	session     *session.Session
	showsMarker bool // the screen will have the marker
	hasArrived  bool // the marker has reached the terminal, whether or not it shows
}

// quickPrompt gives a prompt that follows at once, as most do, the time to show. The next step reads the process table, which is slower.
func (w endWait) quickPrompt(ctx context.Context) error {
	s := w.session
	_, err := Until(ctx, s, detect.QuickPromptLimit, func() bool { return s.Hook().Stage != detect.BeforePrompt })
	if can := s.Abilities(); err == nil && w.showsMarker && !can.Costly && can.Lag == 0 {
		_, err = Screen(ctx, s, detect.QuickPromptLimit, w.hasPrompt)
	}
	return err
}

func (w endWait) promptHooks(ctx context.Context) error {
	if w.IsRemote {
		return nil
	}
	return PromptHooks(ctx, w.session, detect.PromptHooksLimit)
}

// output waits for the marker, for as long as more text keeps coming or is known to be on its way.
// With no marker, nothing would show that the last read is old.
func (w endWait) output(ctx context.Context) error {
	s := w.session
	if !w.showsMarker {
		return s.ReadScreen(ctx)
	}
	for {
		before := s.Text().End
		shown, err := Screen(ctx, s, detect.EndMarkerLimit, w.hasMarker)
		hasStalled := s.Text().End == before && !s.Text().Unfinished
		if shown || err != nil || hasStalled || !time.Now().Before(w.Deadline) {
			return err
		}
	}
}

// prompt waits for the prompt to be drawn. That is not worth a costly read once the marker has ended the output, and the hook has reported.
func (w endWait) prompt(ctx context.Context) error {
	if w.session.Abilities().Costly && w.showsMarker && !w.IsRemote {
		return nil
	}
	_, err := Screen(ctx, w.session, detect.PromptDrawLimit, w.hasPrompt)
	return err
}

func (w endWait) hasMarker() bool {
	_, _, found := output.FindEnd(w.session.Text(), w.Marker)
	return found || w.session.Info().Exited
}

// hasPrompt reports whether a prompt has followed the output, or none ever will show.
func (w endWait) hasPrompt() bool {
	s, text := w.session, w.session.Text()
	marker, _, found := output.FindEnd(text, w.Marker)
	switch {
	case text.Info.Exited:
		return true
	case w.showsMarker && !found:
		return false
	case s.Abilities().HidesPrompt:
		return true
	case !w.showsMarker && !w.hasArrived && w.Marker != "" && text.End-1 == w.Run.Line:
		return false // this is still the prompt that the command was typed at
	}
	return text.End > marker && s.Screen().LooksLikePrompt()
}
