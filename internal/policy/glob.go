package policy

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/home"
)

var globParts = regexp.MustCompile(`\*+|\?|\[!?[^\]\[\\]+\]|[^*?\[]+|\[`)

// matches reports whether a rule matches one of a terminal's names, or dir or a
// directory above it. In doubt it hides: case is ignored, and * crosses slashes.
func matches(rule string, names []string, dir string) bool {
	rule = home.Expand(strings.TrimSpace(rule))
	if len(rule) > 1 {
		rule = strings.TrimSuffix(rule, "/")
	}
	subjects := slices.Clone(names)
	if dir != "" {
		subjects = append(subjects, dir+"/") // "~/secret/*" covers ~/secret itself
	}
	for ; len(dir) > 1; dir = filepath.Dir(dir) {
		subjects = append(subjects, dir)
	}
	return slices.ContainsFunc([]string{rule, resolveLinks(rule)}, func(glob string) bool {
		pattern, err := regexp.Compile("(?is)^" + globParts.ReplaceAllStringFunc(glob, translate) + "$")
		return slices.ContainsFunc(subjects, func(s string) bool {
			return s != "" && (strings.EqualFold(s, glob) || err == nil && pattern.MatchString(s))
		})
	})
}

func translate(part string) string {
	switch {
	case part[0] == '*':
		return ".*"
	case part == "?":
		return "."
	case part[0] == '[' && len(part) > 1:
		return strings.Replace(part, "[!", "[^", 1)
	}
	return regexp.QuoteMeta(part)
}

// resolveLinks rewrites the literal directories that start a rule as the kernel
// reports them: on macOS, /tmp is /private/tmp.
func resolveLinks(rule string) string {
	for dir := rule; filepath.IsAbs(dir) && len(dir) > 1; dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			return resolved + strings.TrimPrefix(rule, dir)
		}
	}
	return rule
}
