package detect

import (
	"strings"
	"testing"

	"termpilot/internal/detect/reader"
	"termpilot/terminal"
)

// withCaret returns a screen with the lines of text, and the cursor where that has a |.
func withCaret(text string) Screen {
	before, after, found := strings.Cut(text, "|")
	lines := strings.Split(before+after, "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	s := shows(strings.TrimRight(strings.Join(lines, "\n"), "\n"))
	if found {
		row := strings.Count(before, "\n")
		s.Text.Look = &terminal.Look{Caret: terminal.Piece{Line: row, To: terminal.Width(before[strings.LastIndexByte(before, '\n')+1:])}}
	}
	return s
}

func TestCheckLine(t *testing.T) {
	asLeft, knows := LineHistory{AsLeft: true}, LineHistory{Prompts: []uint32{PromptHash("➜  api git:(main)")}}
	askedBefore := LineHistory{AsLeft: true, Prompts: []uint32{PromptHash("Name:")}}
	for name, c := range map[string]struct {
		process   Process
		screen    string
		typing    terminal.Typing
		alternate bool
		history   LineHistory
		want      LineState
		rule      Rule
	}{
		"the wrapper saw their keys":       {repl, "x|", terminal.HalfTyped, false, LineHistory{Own: true}, LineIsTaken, "keys-show-on-line"},
		"half of a password":               {readsSecret, "Password: |", terminal.HiddenKeys, false, asLeft, LineIsTaken, "keys-went-to-secret"},
		"the wrapper saw none":             {repl, "> some default|", terminal.NoKeys, false, LineHistory{}, LineIsFree, "no-keys-on-line"},
		"a pager took their keys":          {repl, "db=# |", terminal.HiddenKeys, false, LineHistory{}, LineIsFree, "no-keys-on-line"},
		"the agent's own text":             {repl, ">>> pri|", "", false, LineHistory{Own: true}, LineIsFree, "agent-began-line"},
		"their statement's next line":      {repl, "db=# delete from t\ndb-# |", terminal.NoKeys, false, LineHistory{}, LineIsTaken, "person-began-statement"},
		"their quote, behind ssh":          {ssh, "$ echo 'a\n> |", "", false, LineHistory{Continues: true}, LineIsTaken, "person-began-statement"},
		"the agent's statement":            {repl, ">>> if x:\n... |", "", false, asLeft, LineIsFree, "nothing-follows-prompt"},
		"a server's log":                   {devServer, "> ready in 3 ms\n|", "", false, LineHistory{}, LineIsFree, "line-is-empty"},
		"a password, unseen":               {readsSecret, "Password: |", "", false, LineHistory{}, LineIsFree, "line-does-not-show"},
		"the agent's own question":         {readsLine, "Name: |", "", false, asLeft, LineIsFree, "tty-line-is-as-left"},
		"a question, perhaps answered":     {readsLine, "Name: Al|", "", false, asLeft, LineInDoubt, "tty-holds-line"},
		"an odd prompt, empty":             {ssh, "➜  api git:(main) |", "", false, knows, LineIsFree, "known-prompt"},
		"an odd prompt, with text":         {ssh, "➜  api git:(main) rm -r|", "", false, knows, LineIsTaken, "text-after-known-prompt"},
		"a far tmux":                       {ssh, "~$ rm -r|\n[0] bash", "", true, LineHistory{}, LineIsTaken, "text-after-known-prompt"},
		"vim's command line":               {repl, "~\n:%d|", "", true, LineHistory{}, LineIsTaken, "text-on-status-line"},
		"a pager shows its file":           {repl, "one\n/var/log/a b (END)|", "", true, LineHistory{Args: []string{"less", "/var/log/a b"}}, LineIsFree, "full-screen"},
		"a search in that pager":           {repl, "one\n/var|", "", true, LineHistory{Args: []string{"less", "/var/log/a b"}}, LineIsTaken, "text-on-status-line"},
		"vim in a script":                  {repl, "db=# a| comment\n~", "", true, LineHistory{}, LineIsFree, "full-screen"},
		"psql":                             {repl, "db=# delete from orders; |", "", false, asLeft, LineIsTaken, "text-after-usual-prompt"},
		"psql, with no cursor":             {repl, "db=# delete from orders;", "", false, LineHistory{}, LineIsTaken, "text-after-usual-prompt"},
		"Python, after Home":               {repl, ">>> |if x:", "", false, LineHistory{}, LineIsTaken, "text-after-usual-prompt"},
		"gdb":                              {repl, "(gdb) kill|", "", false, LineHistory{}, LineIsTaken, "text-after-usual-prompt"},
		"a virtualenv's prompt":            {ssh, "(venv) me@far:~$ |", "", false, LineHistory{}, LineIsFree, "nothing-follows-prompt"},
		"a default in brackets":            {repl, "package name: (api) |", "", false, LineHistory{}, LineIsFree, "nothing-follows-prompt"},
		"a default that is filled in":      {repl, "? Name: my-app|", "", false, asLeft, LineIsFree, "nothing-follows-prompt"},
		"progress":                         {ssh, "Copying: 40% done|", "", false, LineHistory{}, LineIsFree, "nothing-follows-prompt"},
		"node":                             {repl, "> fs.rmSync(|", "", false, LineHistory{}, LineIsTaken, "text-after-likely-prompt"},
		"half an answer":                   {ssh, "Which host? pro|", "", false, LineHistory{}, LineIsTaken, "text-after-likely-prompt"},
		"Python's history search":          {repl, "(reverse-i-search)`pri': print(1)|", "", false, LineHistory{}, LineIsTaken, "person-is-searching"},
		"keys typed ahead of a build":      {compiler, "make instcompiling\n|", "", false, LineHistory{HasScrolled: true}, LineInDoubt, "output-may-hide-line"},
		"a timer's output, no key pressed": {repl, "~$ tick|", terminal.NoKeys, false, LineHistory{}, LineIsFree, "no-keys-on-line"},
		"a line that fzf has filled in":    {ssh, "~$ rm -r x|", terminal.Entered, false, LineHistory{}, LineIsTaken, "text-after-known-prompt"},
		"a question of the agent's job":    {repl, "app.json: replace it |", "", false, LineHistory{IsAgentsJob: true}, LineIsFree, "nothing-follows-prompt"},
		"text there, between two calls":    {repl, "Name: proj|", "", false, LineHistory{IsAgentsJob: true}, LineIsTaken, "text-after-likely-prompt"},
		"a default at a known question":    {repl, "Name: proj|", "", false, askedBefore, LineIsFree, "nothing-follows-prompt"},
		"a menu":                           {repl, "❯ Red\n  Blue|", "", false, LineHistory{}, LineIsFree, "no-prompt-on-line"},
	} {
		o := Observation{Process: c.process, Screen: withCaret(c.screen)}
		o.Screen.Text.Typing, o.Screen.Text.Alternate = c.typing, c.alternate
		if got, rule := CheckLine(o, c.history); got != c.want || rule != c.rule {
			t.Errorf("%s: got %s by %s, want %s by %s", name, got, rule, c.want, c.rule)
		}
	}
}

func TestRemote(t *testing.T) {
	for screen, want := range map[string]reader.Look{
		"me@far:~$ |": reader.ShellPrompt, "me@far ~> ls|": reader.ShellPrompt, "/ # |": reader.ShellPrompt,
		">>> |": reader.ProgramPrompt, "db=# |": reader.ProgramPrompt, "(gdb) |": reader.ProgramPrompt,
		"Go on? [y/N] |": reader.Question, "building\n|": reader.Output, "➜  api |": "",
	} {
		if got := withCaret(screen).Remote().Look; got != want {
			t.Errorf("%q: got %q, want %q", screen, got, want)
		}
	}
	if withCaret("me@a:~$ |").Remote() == withCaret("me@b:~$ |").Remote() || withCaret("me@a:~$ |").Remote() != withCaret("me@a:/tmp$ |").Remote() {
		t.Error("a prompt's host must count, and its directory must not")
	}
}

func TestShowsAnswerToQuery(t *testing.T) {
	for _, c := range []struct {
		screen string
		typing terminal.Typing
		want   bool
	}{
		{"$ ;1R|", "", true}, {"% 1R|", "", true}, {"$ R|", "", false}, {"$ sleep 1R|", "", false},
		{"➜  api R|", terminal.NoKeys, true}, {"$ ;1R|", terminal.HalfTyped, false},
	} {
		s := withCaret(c.screen)
		if s.Text.Typing = c.typing; s.ShowsAnswerToQuery() != c.want {
			t.Errorf("%q, with keys %q: want %t", c.screen, c.typing, c.want)
		}
	}
}

func TestShowsTypedText(t *testing.T) {
	for screen, want := range map[string]bool{
		"$ tr|": true, "$ sort >|": true, "➜  api ls|": true, "me@here:~$ |": false, "output\n|": false,
	} {
		if withCaret(screen).ShowsTypedText() != want {
			t.Errorf("%q: want %t", screen, want)
		}
	}
}
