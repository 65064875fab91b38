package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"termpilot/internal/state/home"
)

const tomlServers = "mcp_servers"

// tomlFormat is Codex's. It is edited as text, since no encoder keeps comments.
type tomlFormat struct{}

func (tomlFormat) entries(text []byte) (map[string]Entry, error) {
	var config map[string]any
	if err := toml.Unmarshal(text, &config); err != nil {
		line := 1
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = bad.Position()
		}
		return nil, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	servers, _ := config[tomlServers].(map[string]any)
	entries := map[string]Entry{}
	for name, server := range servers {
		asJSON, _ := json.Marshal(server) // what cannot be encoded is no entry of ours
		entries[name] = parseCodexEntry(asJSON)
	}
	return entries, nil
}

// parseCodexEntry knows the commoner mistakes for which Codex rejects an entry, and with it the whole file.
func parseCodexEntry(asJSON []byte) Entry {
	e, keys := parseEntry(asJSON)
	e.noteObstacle(keys["enabled"] == false, "enabled", "it is turned off, by enabled = false")
	e.noteRemoteKeys(keys, "url", "http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var", "oauth_resource")
	e.requireStringsInEnv(keys)
	require[bool](&e, keys["enabled"], "enabled", "true or false")
	require[[]any](&e, keys["env_vars"], "env_vars", "a list")
	for _, key := range []string{"startup_timeout_sec", "tool_timeout_sec"} {
		require[float64](&e, keys[key], key, "a number")
	}
	return e
}

func (tomlFormat) check([]byte) error       { return nil }
func (tomlFormat) mend(saved []byte) []byte { return saved }

var bareKey = regexp.MustCompile(`^[\w-]+$`)

// tomlValue spells a value on one line. TOML writes a string as JSON does.
func tomlValue(v any) string {
	var parts []string
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			parts = append(parts, tomlValue(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			value := tomlValue(v[key])
			if !bareKey.MatchString(key) {
				key = tomlValue(key)
			}
			parts = append(parts, key+" = "+value)
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	text, _ := json.Marshal(v) // it was read from JSON, or is a string
	return string(text)
}

// A statement is a table's header or a key and its value, with the bytes of its whole lines.
type statement struct {
	path     []string // the table's, or the table's and then the key's
	header   bool
	comment  string // that ends its last line
	from, to int
}

func (s statement) isUnder(path ...string) bool {
	return len(s.path) >= len(path) && slices.Equal(s.path[:len(path)], path)
}

func statements(text []byte) (all []statement) {
	var table []string
	p := unstable.Parser{KeepComments: true}
	for p.Reset(text); p.NextExpression(); {
		e := p.Expression()
		s, offset := statement{header: e.Kind != unstable.KeyValue && e.Kind != unstable.Comment}, e.Raw.Offset
		if e.Kind != unstable.Comment {
			for key := e.Key(); key.Next(); {
				s.path, offset = append(s.path, string(key.Node().Data)), key.Node().Raw.Offset
			}
			if s.header {
				table = s.path
			} else {
				s.path = slices.Concat(table, s.path)
			}
		}
		if next := e.Next(); next != nil && next.Kind == unstable.Comment {
			s.comment = " " + strings.TrimRight(string(next.Data), "\r")
		}
		s.from = bytes.LastIndexByte(text[:offset], '\n') + 1
		all = append(all, s)
	}
	for i := range all {
		next := len(text)
		if i+1 < len(all) {
			next = all[i+1].from
		}
		end := len(bytes.TrimRight(text[:next], " \t\r\n"))
		restOfLine, _, _ := bytes.Cut(text[end:next], []byte("\n"))
		all[i].to = min(end+len(restOfLine)+1, next)
	}
	return all
}

// putTOML sets a key of a table, which may be dotted, adding the table at the end if there is none.
func putTOML(text []byte, table []string, key string, value any) []byte {
	text, nl := home.EndLine(text), home.Newline(text)
	setting := key + " = " + tomlValue(value)
	line, at := []byte(setting+nl), -1
	for _, s := range statements(text) {
		switch {
		case !s.header && slices.Equal(s.path, slices.Concat(table, strings.Split(key, "."))):
			return slices.Concat(text[:s.from], []byte(setting+s.comment+nl), text[s.to:])
		case s.header && slices.Equal(s.path, table), !s.header && at == s.from && len(s.path) > len(table):
			at = s.to
		}
	}
	if at >= 0 {
		return slices.Concat(text[:at], line, text[at:])
	}
	if len(text) > 0 {
		text = slices.Concat(text, []byte(nl))
	}
	return slices.Concat(text, []byte("["+strings.Join(table, ".")+"]"+nl), line)
}

func (f tomlFormat) set(text []byte, name string, e Entry) ([]byte, error) {
	table := []string{tomlServers, name}
	before, err := f.entries(text)
	for _, key := range e.obstacles {
		text = dropTOML(text, tomlServers, name, key)
	}
	args := []any{}
	for _, arg := range e.Args {
		args = append(args, arg)
	}
	text = putTOML(text, table, "command", e.Command)
	text = putTOML(text, table, "args", args)
	text = addToList(text, table, "env_vars", e.Passed[len(before[name].Passed):])
	return putEnv(text, table, before[name].Env, e.Env), err
}

// addToList puts values at the start of a list, so that its own lines and comments stay as they are.
func addToList(text []byte, table []string, key string, values []any) []byte {
	if len(values) == 0 {
		return text
	}
	path := slices.Concat(table, []string{key})
	for _, s := range statements(text) {
		if bracket := bytes.IndexByte(text[s.from:s.to], '['); !s.header && bracket >= 0 && s.isUnder(path...) {
			list, at := tomlValue(values), s.from+bracket+1
			return slices.Concat(text[:at], []byte(list[1:len(list)-1]+", "), text[at:])
		}
	}
	return putTOML(text, table, key, values)
}

// putEnv adds variables to an entry, written as its old ones are: as an inline table, as dotted keys, or as a table of their own.
func putEnv(text []byte, table []string, old, added map[string]string) []byte {
	env := slices.Concat(table, []string{"env"})
	all := statements(text)
	first := slices.IndexFunc(all, func(s statement) bool { return s.isUnder(env...) })
	inline := map[string]any{}
	for variable, value := range old {
		inline[variable] = value
	}
	for _, variable := range slices.Sorted(maps.Keys(added)) {
		switch inline[variable] = added[variable]; {
		case first < 0 || all[first].header:
			text = putTOML(text, env, variable, added[variable])
		case len(all[first].path) > len(env):
			text = putTOML(text, table, "env."+variable, added[variable])
		default:
			text = putTOML(text, table, "env", inline)
		}
	}
	return text
}

func (tomlFormat) remove(text []byte, name string) ([]byte, error) {
	return dropTOML(text, tomlServers, name), nil
}

// dropTOML removes a key, or a table with all that is in it.
func dropTOML(text []byte, path ...string) []byte {
	blankLine := []byte(home.Newline(text) + home.Newline(text))
	for _, s := range slices.Backward(statements(text)) {
		if s.isUnder(path...) {
			if s.header && bytes.HasSuffix(text[:s.from], blankLine) {
				s.from -= len(blankLine) / 2
			}
			text = slices.Concat(text[:s.from], text[s.to:])
		}
	}
	return text
}
