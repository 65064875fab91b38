package config

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var startsWithVariable = regexp.MustCompile(`(?i)^\s*(%\w+%|\$env:|\$home\b)`)

// checkRule fails for a hide rule that does not mean what it seems to, and so would silently hide nothing.
func checkRule(rule string) error {
	switch {
	case strings.ContainsFunc(rule, unicode.IsControl):
		return fmt.Errorf(`in double quotes, the backslashes of %.60q are escapes; write a path in single quotes, as in 'C:\temp'`, rule)
	case startsWithVariable.MatchString(rule):
		return fmt.Errorf("a hide rule takes no variable, as '%.60s' has; write the path out, or start it with ~", rule)
	}
	return nil
}
