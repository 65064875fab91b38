package config

import (
	"strings"
	"testing"
)

func TestRuleThatWouldHideNothingIsRefused(t *testing.T) {
	for rule, want := range map[string]string{
		`"C:\temp"`:              "are escapes",
		`"*\bin"`:                "are escapes",
		`"C:\Users"`:             "line 1",
		`'%USERPROFILE%\secret'`: "takes no variable",
		`'$env:TEMP'`:            "takes no variable",
	} {
		if s, err := Load(saved(t, "hide = ["+rule+"]")); err == nil || !strings.Contains(err.Error(), want) || s.Access != Off {
			t.Errorf("%s gives %+v, %v; want %q", rule, s, err, want)
		}
	}
	if _, err := Load(saved(t, `hide = ['C:\temp', "C:\\temp", '100%']`)); err != nil {
		t.Error(err)
	}
}
