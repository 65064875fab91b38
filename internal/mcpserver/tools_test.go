package mcpserver

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"termpilot/internal/problem"
	"termpilot/internal/testkit/rig"
)

func TestEveryActionHasWords(t *testing.T) {
	for _, action := range problem.Actions {
		if defaultWords.Actions[action] == "" {
			t.Errorf("no words for %q", action)
		}
	}
}

// A message that names a tool would be wrong at the command line, and in every drop-in set.
func TestOnlyFrontEndsNameTools(t *testing.T) {
	toolName := regexp.MustCompile(`\b(list_terminals|list_commands|read_terminal|search_terminals|` +
		`open_terminal|run_command|send_input|wait_for|stop_process|close_terminal)\b`)
	checked := 0
	for _, root := range []string{"..", "../../iterm", "../../procs", "../../terminal"} {
		rig.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == "mcpserver" {
				return cmp.Or(err, fs.SkipDir)
			}
			if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return nil
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				return err
			}
			checked++
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok && toolName.MatchString(literal.Value) {
					t.Errorf("%s names a tool in %s", path, literal.Value)
				}
			}
			return nil
		}))
	}
	if checked == 0 {
		t.Error("found no source files")
	}
}
