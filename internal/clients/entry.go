package clients

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"termpilot/terminal"
)

// An Entry is how a client starts a server.
type Entry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	// Passed lists variables of its own for Codex to pass on. Each is a name, or a table with one.
	Passed []any `json:"env_vars"`

	// Flaw, if set, is why the client would not load the entry.
	Flaw error `json:"-"`
	// obstacles are the keys that must be removed for the client to start Command.
	obstacles []string
}

// remoteKeys belong to a server that is reached by URL. Codex will not start at all with one of them beside a command.
var remoteKeys = []string{"url", "headers", "http_headers", "env_http_headers", "bearer_token_env_var", "oauth_resource"}

// parseEntry reads an entry from JSON. Other servers' entries may have any shape. With anyEnv, a variable's value need not be a string.
func parseEntry(text []byte, anyEnv bool) (e Entry, keys map[string]any) {
	wrong, isWrong := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(text, &e))
	if isWrong && (!anyEnv || wrong.Field != "env") {
		e.Flaw = fmt.Errorf("its %s cannot hold a %s", cmp.Or(wrong.Field, "value"), wrong.Value)
	}
	_ = json.Unmarshal(text, &keys) // it fails only where the first has
	for _, key := range remoteKeys {
		e.rejectIf(keys[key] != nil, key, "is for a remote server")
	}
	e.rejectIf(keys["type"] != nil && keys["type"] != "stdio", "type", "is not stdio")
	return e, keys
}

func (e *Entry) rejectIf(isObstacle bool, key, why string) {
	if isObstacle {
		e.Flaw, e.obstacles = cmp.Or(e.Flaw, fmt.Errorf("its key %q %s", key, why)), append(e.obstacles, key)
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
func (e Entry) RunsTermpilot() bool { return filepath.Base(e.Command) == "termpilot" }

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

// inPlaceOf returns e, ready to replace an old entry. It asks the client for each variable that new terminals need and would not get.
func (c Client) inPlaceOf(e, old Entry) Entry {
	env := map[string]string{}
	maps.Copy(env, e.Env)
	e.Env, e.Passed, e.obstacles = env, slices.Clone(old.Passed), old.obstacles
	for _, name := range c.withheld(old) {
		switch c.passing {
		case passesNamed:
			e.Passed = append(e.Passed, name)
		case passesReferenced:
			e.Env[name] = terminal.Reference(name)
		default:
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
