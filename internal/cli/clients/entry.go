package clients

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"termpilot/terminal"
)

// An Entry is how a client starts a server.
type Entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	// Passed lists the variables that Codex is to pass on from its own environment. Each is a name, or a table that holds one.
	Passed []any `json:"env_vars"`

	// Flaw, if set, is why the client would not load the entry. NeedsPerson is set if installing again cannot mend that.
	Flaw        error `json:"-"`
	NeedsPerson bool  `json:"-"`
	// obstacles are the keys that must be removed for the client to start Command.
	obstacles []string
}

// parseEntry reads an entry from JSON, and also returns all its keys. Other servers' entries may have any shape.
func parseEntry(text []byte) (e Entry, keys map[string]any) {
	_, _ = json.Unmarshal(text, &e), json.Unmarshal(text, &keys) // a value of the wrong type is left out of e
	if args, _ := json.Marshal(keys["args"]); json.Unmarshal(args, new([]string)) != nil {
		e.Flaw = errors.New("its args are not a list of strings")
		e.Args = []string{fmt.Sprint(keys["args"])} // so that a flag in them is not overlooked
	}
	return e, keys
}

// noteObstacle notes a key that keeps the client from starting the entry, and that installing removes.
func (e *Entry) noteObstacle(isObstacle bool, key, why string) {
	if isObstacle {
		e.Flaw, e.obstacles = cmp.Or(e.Flaw, errors.New(why)), append(e.obstacles, key)
	}
}

func (e *Entry) noteRemoteKeys(keys map[string]any, remote ...string) {
	for _, key := range remote {
		e.noteObstacle(keys[key] != nil, key, "it has "+key+", which is for a remote server")
	}
}

// require notes a flaw that only the person can mend, unless a value is absent or has the type T.
func require[T any](e *Entry, value any, name, kind string) {
	if _, ok := value.(T); !ok && value != nil {
		e.Flaw, e.NeedsPerson = fmt.Errorf("its %s is not %s", name, kind), true
	}
}

func (e *Entry) requireStringsInEnv(keys map[string]any) {
	require[map[string]any](e, keys["env"], "env", "a table of variables")
	env, _ := keys["env"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		require[string](e, env[name], "variable "+name, "in quotes")
	}
}

// Ours returns the names of the entries that are termpilot's, in order.
func Ours(entries map[string]Entry) []string {
	names := []string{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if name == DefaultName || entries[name].RunsTermpilot() {
			names = append(names, name)
		}
	}
	return names
}

// RunsTermpilot reports whether the entry's command is termpilot itself, and not a program such as sh or ssh that starts it.
func (e Entry) RunsTermpilot() bool { return terminal.ProgramName(e.Command) == "termpilot" }

func (e Entry) passes(variable string) bool {
	return slices.ContainsFunc(e.Passed, func(passed any) bool {
		table, _ := passed.(map[string]any)
		return passed == variable || table["name"] == variable
	})
}

// covers reports whether e would load, and already has all that want would set.
func (e Entry) covers(want Entry) bool {
	for name, value := range want.Env {
		if e.Env[name] != value {
			return false
		}
	}
	return e.Flaw == nil && e.Command == want.Command && slices.Equal(e.Args, want.Args) && len(e.Passed) >= len(want.Passed)
}

// toReplace returns e, ready to replace an old entry. It asks the client for each variable that new terminals need and would not get.
func (c Client) toReplace(e, old Entry) Entry {
	env := map[string]string{}
	maps.Copy(env, e.Env)
	e.Env, e.Passed, e.obstacles = env, slices.Clone(old.Passed), old.obstacles
	for _, name := range c.withheld(old) {
		switch c.passing {
		case passesNamed:
			e.Passed = append(e.Passed, name)
		case passesReferenced:
			e.Env[name] = terminal.Reference(name)
		}
	}
	return e
}

// withheld lists the variables that new terminals need, and that the client would not give to an entry's server.
func (c Client) withheld(e Entry) []string {
	return slices.DeleteFunc(slices.Clone(terminal.Needed), func(name string) bool {
		_, isSet := e.Env[name]
		return isSet || c.passing == passesAll || c.passing == passesNamed && e.passes(name)
	})
}

// Missing lists the variables that this process has, that new terminals need, and that the client
// would not give to an entry's server. mendable says whether installing again would have it give them.
func (c Client) Missing(e Entry) (names []string, mendable bool) {
	return slices.DeleteFunc(c.withheld(e), func(name string) bool { return os.Getenv(name) == "" }), c.passing != passesNone
}
