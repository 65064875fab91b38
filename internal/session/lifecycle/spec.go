package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"termpilot/internal/output/visible"
	"termpilot/internal/problem"
	"termpilot/internal/session"
	"termpilot/internal/state/home"
	"termpilot/terminal"
)

// A Request describes a terminal to open. Its zero value opens a default one.
type Request struct {
	Backend   string
	Cwd       string
	Name      string
	Command   string // to enter once the shell is ready
	Shell     string
	Login     bool // start it as a login shell
	Env       map[string]string
	Tags      []string
	Profile   string
	Placement string
	Near      string // a terminal's id
	Focus     bool   // give it the person's keyboard
	Columns   int
	Rows      int
}

// ChooseBackend returns the backend that a request names, or else that of r.Near, or else the first that is installed.
func ChooseBackend(ctx context.Context, c *session.Call, r Request) (terminal.Backend, error) {
	if name := cmp.Or(r.Backend, terminal.BackendOf(r.Near)); name != "" {
		return c.Backend(name)
	}
	backends := c.Backends
	for _, b := range backends[:len(backends)-1] {
		if b.Traits().Name == ScratchBackend { // it is built in
			return b, nil
		}
		if _, err := b.List(ctx); !errors.Is(err, terminal.ErrNotInstalled) {
			return b, nil
		}
	}
	return backends[len(backends)-1], nil
}

// BuildSpec checks a request against what a backend can honour, and returns what to ask of the backend.
// The caller must still check that Near exists.
func BuildSpec(r Request, traits terminal.Traits) (spec terminal.Spec, err error) {
	spec = terminal.Spec{
		Name: visible.Line(r.Name), Login: r.Login, Profile: r.Profile, Focus: r.Focus, Columns: r.Columns, Rows: r.Rows,
		Near:      strings.ToLower(strings.TrimSpace(r.Near)),
		Placement: terminal.Placement(cmp.Or(strings.ToLower(r.Placement), string(terminal.Window))),
	}
	cannot := func(what string) error {
		return invalid("the %s backend cannot honour %s", traits.Name, what).
			Then(problem.Say("leave it out"), problem.Say("choose another backend"))
	}
	switch beside := spec.Placement != terminal.Window; {
	case beside && !slices.Contains([]terminal.Placement{terminal.Tab, terminal.SplitRight, terminal.SplitDown}, spec.Placement):
		return spec, invalid("placement must be window, tab, split_right or split_down")
	case beside && !slices.Contains(traits.Placements, spec.Placement):
		return spec, cannot("placement " + string(spec.Placement))
	case beside && r.Near == "":
		return spec, invalid("placement %s needs %s, the id of the terminal to open it beside", spec.Placement, problem.Argument("near"))
	case r.Near != "" && len(traits.Placements) == 0:
		return spec, cannot("near")
	case r.Near != "" && terminal.BackendOf(spec.Near) != traits.Name:
		return spec, cannot("a near of another backend")
	case r.Profile != "" && !traits.Profiles:
		return spec, cannot("profile")
	case r.Focus && !traits.Focuses:
		return spec, cannot("focus")
	case r.Shell != "" && !traits.Spawns:
		return spec, cannot("shell")
	case !isSide(r.Columns) || !isSide(r.Rows):
		return spec, invalid("%s and %s must be from 2 to %d", problem.Argument("columns"), problem.Argument("rows"), terminal.MaxSide)
	case r.Columns+r.Rows > 0 && !traits.Sizes:
		return spec, cannot("columns or rows")
	case r.Columns+r.Rows > 0 && r.Near != "":
		return spec, cannot("columns or rows together with near")
	}

	if r.Shell != "" {
		if err := traits.CheckShell(terminal.ProgramName(r.Shell)); err != nil {
			return spec, invalid("%w", err)
		}
		if spec.Shell, err = terminal.FindProgram(home.Expand(r.Shell)); err != nil {
			return spec, invalid("there is no shell %q", r.Shell)
		}
	}
	spec.Env = terminal.PagersOffExcept(r.Env)
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		spec.Env = append(spec.Env, name+"="+r.Env[name])
	}
	if r.Cwd != "" || traits.Spawns {
		spec.Dir, err = resolveDir(r.Cwd)
	}
	return spec, err
}

func invalid(format string, args ...any) *problem.Error {
	return problem.New(problem.Invalid, format, args...)
}

// isSide reports whether n can be a number of columns or rows. Zero gives the usual one.
func isSide(n int) bool { return n == 0 || 2 <= n && n <= terminal.MaxSide }

// resolveDir returns a directory as an absolute path. The default is termpilot's own
// directory, or the home directory if that is the system's, where GUI clients start their servers.
func resolveDir(dir string) (string, error) {
	if own, err := os.Getwd(); dir == "" && (err != nil || home.IsSystemDir(own)) {
		dir = home.Expand("~")
		if dir == "~" { // there is no home directory
			dir = "/"
		}
	}
	path, err := filepath.Abs(home.Expand(dir))
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
		return "", invalid("cwd %q does not exist or is not a directory", dir)
	}
	return path, nil
}
