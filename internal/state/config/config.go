// Package config reads and edits config.toml.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"termpilot/internal/state/home"
)

const (
	maxFileBytes = 1 << 20
	longestWait  = 3600
)

// Access is how much an agent may do. Higher values allow more.
type Access int

// The access modes.
const (
	Off Access = iota
	Read
	Own
	Full
)

// AccessNames holds each mode's name at its own index.
var AccessNames = []string{"off", "read", "own", "full"}

func (a Access) String() string { return AccessNames[a] }

// ParseAccess returns the mode with a name, in any case.
func ParseAccess(name string) (Access, error) {
	i := slices.Index(AccessNames, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return Off, fmt.Errorf("unknown access mode %.40q; the modes are full, own, read and off", name)
	}
	return Access(i), nil
}

// Settings are the contents of config.toml. The zero Settings allow nothing.
type Settings struct {
	Access         Access   `toml:"-"`
	OnlyShared     bool     `toml:"-"` // show is "shared"
	Hide           []string `toml:"hide"`
	Redact         bool     `toml:"redact"`
	MaxWaitSeconds float64  `toml:"max_wait_seconds"`
	ShellHistory   bool     `toml:"shell_history"` // the agent's commands go into the shell's own history
	ITermAPI       bool     `toml:"iterm_api"`     // iTerm2's API is used when the person has turned it on
}

// MaxWait returns MaxWaitSeconds as a duration.
func (s Settings) MaxWait() time.Duration {
	return time.Duration(s.MaxWaitSeconds * float64(time.Second))
}

// Load reads the settings at path. Only a file that is absent gives the defaults.
func Load(path string) (Settings, error) {
	text, err := readFile(path)
	if err != nil {
		return Settings{}, err
	}
	return parse(path, text)
}

// readFile returns the file as UTF-8, without any byte-order mark.
func readFile(path string) ([]byte, error) {
	saved, err := home.ReadOptional(path, maxFileBytes)
	if err != nil || saved == nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	return text, err
}

func parse(path string, text []byte) (Settings, error) {
	file := struct {
		Settings
		Mode string `toml:"access"`
		Show string `toml:"show"`
	}{Settings{Redact: true, ITermAPI: true, MaxWaitSeconds: 50}, Full.String(), "all"}
	fail := func(line int, cause any) (Settings, error) {
		return Settings{}, fmt.Errorf("%s, line %d: %v", path, line, cause)
	}

	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		const keys = "access, hide, show, redact, max_wait_seconds, shell_history and iterm_api"
		return fail(line, fmt.Sprintf("unknown key %q; the keys are %s", strings.Join(unknown.Errors[0].Key(), "."), keys))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		cause, _, _ := strings.Cut(strings.TrimPrefix(bad.Error(), "toml: "), " into struct field")
		return fail(line, cause+`; settings look like access = "read", hide = ["prod*"], redact = true and max_wait_seconds = 50`)
	}
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", path, err)
	}
	if file.Access, err = ParseAccess(file.Mode); err != nil {
		return fail(lineOf(text, "access"), err)
	}
	show := strings.ToLower(strings.TrimSpace(file.Show))
	if show != "all" && show != "shared" {
		return fail(lineOf(text, "show"), fmt.Sprintf(`show must be "all" or "shared", not %.40q`, file.Show))
	}
	for _, rule := range file.Hide {
		if err := checkRule(rule); err != nil {
			return fail(lineOf(text, "hide"), err)
		}
	}
	if inRange := 0 < file.MaxWaitSeconds && file.MaxWaitSeconds <= longestWait; !inRange {
		return fail(lineOf(text, "max_wait_seconds"), fmt.Sprintf("max_wait_seconds must be above 0 and at most %d", longestWait))
	}
	file.OnlyShared = show == "shared"
	return file.Settings, nil
}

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
