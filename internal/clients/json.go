package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"termpilot/internal/home"
)

const jsonServers = "mcpServers"

// jsonFormat is JSON with comments and trailing commas.
type jsonFormat struct{}

// parseJSON reads a file that has no value yet, only space or comments, as an empty object.
func parseJSON(text []byte) (hujson.Value, *hujson.Object, error) {
	root, err := hujson.Parse(slices.Clone(text))
	if err != nil {
		var stillBad error
		if root, stillBad = hujson.Parse(append(home.EndLine(text), "{}"+home.Newline(text)...)); stillBad != nil ||
			root.StartOffset < len(text) {
			return root, nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
	}
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return root, nil, errors.New("line 1: it is not a JSON object")
	}
	return root, object, nil
}

func (jsonFormat) entries(text []byte) (map[string]Entry, error) {
	root, object, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	root.Standardize()
	entries := map[string]Entry{}
	if servers, ok := objectAt(object, jsonServers); ok {
		for _, m := range servers.Members {
			var e Entry
			_ = json.Unmarshal(m.Value.Pack(), &e) // other servers' entries may have any shape
			entries[nameOf(m)] = e
		}
	}
	return entries, nil
}

func nameOf(m hujson.ObjectMember) string {
	name, _ := m.Name.Value.(hujson.Literal)
	return name.String()
}

// indexOf returns the last member with a name, which is the one that clients heed.
func indexOf(object *hujson.Object, name string) int {
	for i, m := range slices.Backward(object.Members) {
		if nameOf(m) == name {
			return i
		}
	}
	return -1
}

func objectAt(object *hujson.Object, name string) (*hujson.Object, bool) {
	if i := indexOf(object, name); i >= 0 {
		child, ok := object.Members[i].Value.Value.(*hujson.Object)
		return child, ok
	}
	return nil, false
}

// A layout is a file's own way of breaking and indenting lines.
type layout struct{ newline, indent string }

var firstIndent = regexp.MustCompile(`(?m)^[ \t]+`)

func (l layout) line(depth int) hujson.Extra {
	return hujson.Extra(l.newline + strings.Repeat(l.indent, depth))
}

// put sets a member of an object that is depth levels down.
func (l layout) put(object *hujson.Object, depth int, name string, value hujson.ValueTrimmed) {
	if i := indexOf(object, name); i >= 0 {
		object.Members[i].Value.Value = value
		return
	}
	// Comments before the closing brace stay with the members above them.
	comments := bytes.TrimRight(object.AfterExtra, " \t\r\n")
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: slices.Concat(comments, l.line(depth+1)), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	})
	object.AfterExtra = l.line(depth)
}

// enter returns a member that is an object, adding it if it is absent or null.
func (l layout) enter(object *hujson.Object, depth int, name string) (*hujson.Object, error) {
	if child, ok := objectAt(object, name); ok {
		return child, nil
	}
	if i := indexOf(object, name); i >= 0 && object.Members[i].Value.Value.Kind() != 'n' {
		return nil, errors.New("not an object")
	}
	child := &hujson.Object{}
	l.put(object, depth, name, child)
	return child, nil
}

func (jsonFormat) set(text []byte, name string, e Entry) ([]byte, error) {
	root, entry, err := parseJSON(text)
	l := layout{home.Newline(text), cmp.Or(string(firstIndent.Find(text)), "  ")}
	for depth, key := range []string{jsonServers, name} {
		if err == nil {
			entry, err = l.enter(entry, depth, key)
		}
	}
	if err != nil {
		return nil, err
	}
	args := &hujson.Array{}
	for i, arg := range e.Args {
		args.Elements = append(args.Elements, hujson.Value{BeforeExtra: hujson.Extra(" ")[:min(i, 1)], Value: hujson.String(arg)})
	}
	l.put(entry, 2, "command", hujson.String(e.Command))
	l.put(entry, 2, "args", args)
	for _, variable := range slices.Sorted(maps.Keys(e.Env)) {
		env, err := l.enter(entry, 2, "env")
		if err != nil {
			return nil, err
		}
		l.put(env, 3, variable, hujson.String(e.Env[variable]))
	}
	return root.Pack(), nil
}

func (jsonFormat) remove(text []byte, name string) ([]byte, error) {
	root, object, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	servers, _ := objectAt(object, jsonServers) // the entry is there, so they are
	for i := indexOf(servers, name); i >= 0; i = indexOf(servers, name) {
		next := &servers.AfterExtra
		if i+1 < len(servers.Members) {
			next = &servers.Members[i+1].Name.BeforeExtra
		}
		// A comment above the entry may belong to the one before, so it stays.
		if comments := bytes.TrimRight(servers.Members[i].Name.BeforeExtra, " \t\r\n"); len(comments) > 0 {
			if !bytes.Contains(*next, []byte("\n")) {
				comments = append(slices.Clone(comments), home.Newline(text)...)
			}
			*next = slices.Concat(comments, *next)
		}
		servers.Members = slices.Delete(servers.Members, i, i+1)
	}
	return root.Pack(), nil
}
