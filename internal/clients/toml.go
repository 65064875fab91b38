package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"termpilot/internal/home"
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
		var e Entry
		_ = json.Unmarshal([]byte(tomlValue(server)), &e) // other servers' entries may have any shape
		entries[name] = e
	}
	return entries, nil
}

// tomlValue spells a string or a list of strings, which TOML writes as JSON does.
func tomlValue(v any) string {
	text, _ := json.Marshal(v) // what cannot be encoded is no entry of ours
	return string(text)
}

// A statement is a table's header or a key and its value, with the bytes of its whole lines.
type statement struct {
	path     []string // the table's, or the table's and then the key's
	header   bool
	comment  string // that ends its last line
	from, to int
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
		all[i].to = next
		if bytes.Contains(text[end:next], []byte("\n")) {
			all[i].to = end + bytes.IndexByte(text[end:], '\n') + 1
		}
	}
	return all
}

// putTOML sets a key of a table, adding the table at the end if there is none.
func putTOML(text []byte, table []string, key string, value any) []byte {
	text, nl := home.EndLine(text), home.Newline(text)
	setting := key + " = " + strings.ReplaceAll(tomlValue(value), `","`, `", "`)
	line, at := []byte(setting+nl), -1
	for _, s := range statements(text) {
		switch {
		case !s.header && slices.Equal(s.path, slices.Concat(table, []string{key})):
			return slices.Concat(text[:s.from], []byte(setting+s.comment+nl), text[s.to:])
		case s.header && slices.Equal(s.path, table), !s.header && at == s.from && len(s.path) == len(table)+1:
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

func (tomlFormat) set(text []byte, name string, e Entry) ([]byte, error) {
	text = putTOML(text, []string{tomlServers, name}, "command", e.Command)
	text = putTOML(text, []string{tomlServers, name}, "args", append([]string{}, e.Args...))
	for _, variable := range slices.Sorted(maps.Keys(e.Env)) {
		text = putTOML(text, []string{tomlServers, name, "env"}, variable, e.Env[variable])
	}
	return text, nil
}

func (tomlFormat) remove(text []byte, name string) ([]byte, error) {
	blankLine := []byte(home.Newline(text) + home.Newline(text))
	for _, s := range slices.Backward(statements(text)) {
		if len(s.path) >= 2 && s.path[0] == tomlServers && s.path[1] == name {
			if s.header && bytes.HasSuffix(text[:s.from], blankLine) {
				s.from -= len(blankLine) / 2
			}
			text = slices.Concat(text[:s.from], text[s.to:])
		}
	}
	return text, nil
}
