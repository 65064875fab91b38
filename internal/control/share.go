package control

import (
	"context"
	"errors"
	"os"
	"slices"

	"termpilot/internal/policy"
	"termpilot/internal/session"
	"termpilot/internal/state/config"
	"termpilot/internal/state/store"
)

// Sharing is what the person lets agents do in a terminal.
type Sharing = store.Sharing

// The choices.
const (
	Unshared = store.Unshared
	ReadOnly = store.ReadOnly
	Shared   = store.Shared
)

// Shares is the result of [Controller.Share].
type Shares struct {
	Terminals []string `json:"terminals"`
	Shared    Sharing  `json:"shared"`
	Note      string   `json:"note,omitempty"`
}

// Share saves the person's choice for the terminal that ref stands for or, if that is "", for the one that this
// process runs in. It is the person who acts here, so neither the access mode nor hiding stands in the way.
func (c *Controller) Share(ctx context.Context, ref string, choice Sharing) (Shares, error) {
	guard := c.policy.AdmitPerson()
	defer guard.End()
	s, err := c.findForPerson(ctx, guard, ref)
	if err != nil {
		return Shares{}, err
	}
	ids, err := guard.Share(ctx, s, choice)
	for _, id := range ids {
		action := c.policy.NewAction(callerOf(ctx).Name, "share", id)
		if choice == Unshared {
			action.Entry.Action = "unshare"
		} else {
			action.Entry.Detail = string(choice)
		}
		action.Finish(nil, session.NotTyped)
	}
	result := Shares{Terminals: ids, Shared: choice}
	if err == nil && choice != Unshared {
		result.Note = c.whatStillLimits(ctx, s, choice)
	}
	return result, err
}

// whatStillLimits says why agents cannot do all that the person has just allowed in a terminal, or is "".
func (c *Controller) whatStillLimits(ctx context.Context, s *session.Session, choice Sharing) string {
	guard, err := c.policy.Admit(config.Read)
	if err != nil {
		return "agents cannot use it yet: " + err.Error()
	}
	defer guard.End()
	access := guard.Settings().Access
	if _, err := guard.FindID(ctx, s.ID); err != nil {
		return "agents cannot see it yet: a hide rule matches it, or it shows a terminal that is hidden or not shared"
	}
	if choice == Shared && (access == config.Read || access == config.Own && !s.Record.Owned) {
		return "agents can only read it, since the access mode is " + access.String()
	}
	return ""
}

// ExpandAny returns the whole id for the start of one that the person has typed. It looks at hidden terminals too.
func (c *Controller) ExpandAny(ctx context.Context, ref string) (id string, err error) {
	guard := c.policy.AdmitPerson()
	defer guard.End()
	return guard.Expand(ctx, ref, true)
}

func (c *Controller) findForPerson(ctx context.Context, guard *policy.Guard, ref string) (*session.Session, error) {
	if ref != "" {
		id, err := guard.Expand(ctx, ref, true)
		if err != nil {
			return nil, err
		}
		return guard.FindID(ctx, id)
	}
	self, _ := c.options.System.Process(os.Getpid())
	if self.TTY == 0 {
		return nil, errors.New("this command is not running in a terminal; name one")
	}
	all := session.Sessions(guard.List(ctx, guard.Call().Backends...))
	if i := slices.IndexFunc(all, func(s *session.Session) bool { return s.Procs.Job.TTY == self.TTY }); i >= 0 {
		return all[i], nil
	}
	return nil, errors.New("termpilot cannot see this terminal; " +
		"run `termpilot shell` here to let agents in, or `termpilot doctor` if it should be seen")
}
