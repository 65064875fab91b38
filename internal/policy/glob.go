package policy

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"termpilot/internal/state/home"
)

// matches reports whether a rule matches one of a terminal's names, or dir or a
// directory above it. In doubt it hides: case is ignored, and * crosses slashes.
func matches(rule string, names []string, dir string) bool {
	typed := strings.TrimSpace(rule) // on Windows, a backslash in a name may be no separator, so both readings count
	rule, dir = filepath.ToSlash(home.Expand(typed)), filepath.ToSlash(dir)
	if len(rule) > 1 {
		rule = strings.TrimSuffix(rule, "/")
	}
	var subjects []string
	for _, name := range names {
		subjects = append(subjects, name, filepath.ToSlash(name))
	}
	if dir != "" {
		subjects = append(subjects, dir+"/") // "~/secret/*" covers ~/secret itself
	}
	subjects = append(subjects, withParents(dir)...)
	return slices.ContainsFunc(slices.Compact([]string{typed, rule, resolveLinks(rule)}), func(glob string) bool {
		compiled, err := compileGlob(glob)
		return slices.ContainsFunc(subjects, func(s string) bool {
			return s != "" && (strings.EqualFold(s, glob) || err == nil && compiled.MatchString(s))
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

var (
	// setOrLiteral matches a set such as [a-z] or [!x]. In a rule, any other bracket or backslash stands for itself.
	// [!] opens a set whose first member is ], and so runs on to the end of the next set.
	setOrLiteral = regexp.MustCompile(`(?s)(\[[!^]\].*?)?\[[^][\\]+\]|[][\\]`)
	// leadingDash matches the start of a set such as [-.], which package pattern would take for a range.
	leadingDash = regexp.MustCompile(`^(\[[!^]?)-`)
)

func compileGlob(glob string) (*regexp.Regexp, error) {
	escaped := setOrLiteral.ReplaceAllStringFunc(glob, func(part string) string {
		if len(part) == 1 {
			return `\` + part
		}
		set := leadingDash.ReplaceAllString(part, `$1\-`)
		if _, err := pattern.Regexp(set, 0); err != nil || strings.Count(set, "[") > 1 {
			return "?" // a doubtful set, such as [a-z-.], hides too much rather than too little
		}
		return set
	})
	expression, err := pattern.Regexp(escaped, pattern.EntireString|pattern.NoGlobCase)
	if err != nil {
		return nil, err
	}
	return regexp.Compile(expression)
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
