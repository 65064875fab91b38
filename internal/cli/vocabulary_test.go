package cli

import (
	"testing"

	"termpilot/internal/problem"
)

func TestEveryActionHasWords(t *testing.T) {
	for _, action := range problem.Actions {
		if words.Actions[action] == "" {
			t.Errorf("no words for %q", action)
		}
	}
}
