package config

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"termpilot/internal/state/home"
)

// findKey returns the byte ranges of a top-level key and of its value.
func findKey(text []byte, name string) (key, value unstable.Range, ok bool) {
	var p unstable.Parser
	for p.Reset(text); p.NextExpression(); {
		e := p.Expression()
		if e.Kind != unstable.KeyValue {
			break
		}
		if parts := e.Key(); parts.Next() && strings.EqualFold(string(parts.Node().Data), name) {
			return parts.Node().Raw, e.Value().Raw, true
		}
	}
	return key, value, false
}

func lineOf(text []byte, name string) int {
	key, _, _ := findKey(text, name)
	return 1 + bytes.Count(text[:key.Offset], []byte("\n"))
}

// SetAccess stores a mode in the settings at path, and changes nothing else in
// them. It refuses a file that would still be unreadable afterwards.
func SetAccess(path string, access Access) error {
	text, err := readFile(path)
	if err != nil {
		return err
	}
	quoted := []byte(strconv.Quote(access.String()))
	var edited []byte
	if _, value, ok := findKey(text, "access"); ok && value.Length > 0 {
		edited = slices.Concat(text[:value.Offset], quoted, text[value.Offset+value.Length:])
	} else {
		edited = fmt.Appendf(home.EndLine(text), "access = %s%s", quoted, home.Newline(text))
	}
	if _, err := parse(path, edited); err != nil {
		return fmt.Errorf("%w. The file was left as it is", err)
	}
	return home.Replace(path, edited)
}
