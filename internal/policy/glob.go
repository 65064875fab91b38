package policy

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"termpilot/internal/state/home"
)

var globParts = regexp.MustCompile(`\*+|\?|\[!?[^\]\[\\]+\]|[^*?\[]+|\[`)

// matches reports whether a rule matches one of a terminal's names, or dir or a
// directory above it. In doubt it hides: case is ignored, and * crosses slashes.
func matches(rule string, names []string, dir string) bool {
	rule, dir = filepath.ToSlash(home.Expand(strings.TrimSpace(rule))), filepath.ToSlash(dir)
	if len(rule) > 1 {
		rule = strings.TrimSuffix(rule, "/")
	}
	var subjects []string
	for _, name := range names {
		subjects = append(subjects, filepath.ToSlash(name))
	}
	if dir != "" {
		subjects = append(subjects, dir+"/") // "~/secret/*" covers ~/secret itself
	}
	subjects = append(subjects, withParents(dir)...)
	return slices.ContainsFunc([]string{rule, resolveLinks(rule)}, func(glob string) bool {
		pattern, err := regexp.Compile("(?is)^" + globParts.ReplaceAllStringFunc(glob, translate) + "$")
		return slices.ContainsFunc(subjects, func(s string) bool {
			return s != "" && (strings.EqualFold(s, glob) || err == nil && pattern.MatchString(s))
		})
	})
}

// withParents returns a path with slashes and each directory above it, as far as /srv or C:.
func withParents(path string) (all []string) {
	for ; len(path) > 1; path = path[:max(strings.LastIndexByte(path, '/'), 0)] {
		all = append(all, path)
	}
	return all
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
	for _, dir := range withParents(rule) {
		if !filepath.IsAbs(dir + "/") { // C: is absolute only with its slash, and a drive can be another name for a directory
			break
		}
		if resolved, err := home.RealPath(dir + "/"); err == nil {
			return strings.TrimSuffix(filepath.ToSlash(resolved), "/") + strings.TrimPrefix(rule, dir)
		}
	}
	return rule
}
