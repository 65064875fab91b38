package clients

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"termpilot/internal/state/home"
)

// jsonFormat is JSON with comments and trailing commas.
type jsonFormat struct {
	servers   string // the key that holds them
	strict    bool   // the client takes only standard JSON
	noMark    bool   // nor does it take a byte-order mark
	strictEnv bool   // the client skips an entry with a variable that is not a string
	typed     bool   // an entry must give its type
}

// parseJSON reads a file that has no value yet, only space or comments, as an empty object.
func parseJSON(text []byte) (hujson.Value, *hujson.Object, error) {
	root, err := hujson.Parse(slices.Clone(text))
	if errors.Is(err, io.ErrUnexpectedEOF) { // it wants a line break after a comment
		root, err = hujson.Parse(slices.Clone(home.EndLine(text)))
	}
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

func (f jsonFormat) entries(text []byte) (map[string]Entry, error) {
	root, object, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	root.Standardize()
	entries := map[string]Entry{}
	if servers, ok := objectAt(object, f.servers); ok {
		for _, m := range servers.Members {
			e, keys := parseEntry(m.Value.Pack())
			e.noteRemoteKeys(keys, "url")
			e.noteObstacle(keys["type"] != nil && keys["type"] != "stdio", "type", "its type is not stdio")
			if f.strictEnv {
				e.requireStringsInEnv(keys)
			}
			entries[nameOf(m)] = e
		}
	}
	return entries, nil
}

// nonStandard returns the offsets of the bytes that standard JSON does not allow: those of comments and trailing commas.
func nonStandard(text []byte) (offsets []int) {
	// Standardize turns those bytes into spaces. It fails on a file of only space and comments, where any slash is part of a comment.
	standard, err := hujson.Standardize(slices.Clone(home.EndLine(text)))
	for i := range text {
		if err == nil && standard[i] != text[i] || err != nil && text[i] == '/' {
			offsets = append(offsets, i)
		}
	}
	return offsets
}

func (f jsonFormat) check(saved []byte) error {
	if !f.strict {
		return nil
	}
	text, hasMark := bytes.CutPrefix(saved, []byte(byteOrderMark))
	if hasMark && f.noMark {
		return errors.New("line 1: the client cannot read a file that starts with a byte-order mark")
	}
	offsets := nonStandard(text)
	if len(offsets) == 0 {
		return nil
	}
	line := 1 + bytes.Count(text[:offsets[0]], []byte("\n"))
	if text[offsets[0]] == ',' {
		return fmt.Errorf("line %d: the client cannot read a file with a trailing comma", line)
	}
	return fmt.Errorf("line %d: the client cannot read a file with a comment, so delete the comment", line)
}

func (f jsonFormat) mend(saved []byte) []byte {
	if !f.strict {
		return saved
	}
	text := slices.Clone(bytes.TrimPrefix(saved, []byte(byteOrderMark)))
	for offsets := nonStandard(text); len(offsets) > 0 && text[offsets[0]] == ','; offsets = nonStandard(text) {
		text = slices.Delete(text, offsets[0], offsets[0]+1)
	}
	return text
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

func layoutOf(text []byte) layout {
	return layout{home.Newline(text), cmp.Or(string(firstIndent.Find(text)), "  ")}
}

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

// drop removes the members with a name.
func (l layout) drop(object *hujson.Object, name string) {
	for i := indexOf(object, name); i >= 0; i = indexOf(object, name) {
		next := &object.AfterExtra
		if i+1 < len(object.Members) {
			next = &object.Members[i+1].Name.BeforeExtra
		}
		// A comment above the member may belong to the one before, so it stays.
		if comments := bytes.TrimRight(object.Members[i].Name.BeforeExtra, " \t\r\n"); len(comments) > 0 {
			if !bytes.Contains(*next, []byte("\n")) {
				comments = append(slices.Clone(comments), l.newline...)
			}
			*next = slices.Concat(comments, *next)
		}
		object.Members = slices.Delete(object.Members, i, i+1)
	}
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

func (f jsonFormat) set(text []byte, name string, e Entry) ([]byte, error) {
	root, entry, err := parseJSON(text)
	l := layoutOf(text)
	for depth, key := range []string{f.servers, name} {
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
	for _, key := range e.obstacles {
		l.drop(entry, key)
	}
	if f.typed {
		l.put(entry, 2, "type", hujson.String("stdio"))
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

func (f jsonFormat) remove(text []byte, name string) ([]byte, error) {
	root, object, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	servers, _ := objectAt(object, f.servers) // the entry is there, so they are
	layoutOf(text).drop(servers, name)
	return root.Pack(), nil
}
