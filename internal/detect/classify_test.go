package detect

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"termpilot/terminal"
)

// The foreground processes that the tables use. Linux says what a process waits for, and macOS does not.
var (
	atPrompt    = Process{Role: Shell, PID: 20, Input: LineEditor}
	rootsShell  = Process{Role: Shell, PID: 25, Input: LineEditor, MayRunScript: true}
	shellLoop   = Process{Role: Shell, PID: 20, Input: Lines, Echo: true, Alone: true}
	compiler    = Process{Role: Program, PID: 30, Input: Lines, Echo: true}
	readsLine   = doing(compiler, Reading)
	readsSecret = doing(Process{Role: Program, PID: 30, Input: Lines}, Reading)
	repl        = doing(Process{Role: Program, PID: 30, Input: Keys}, Reading)
	devServer   = doing(repl, Polling)
	ssh         = doing(Process{Role: Program, PID: 30, Input: Keys, Relay: true}, Polling)
	dash        = doing(Process{Role: Shell, PID: 20, Plain: true, Input: Lines, Echo: true, Alone: true}, Reading)
)

func doing(p Process, a Activity) Process {
	p.Activity, p.JobActivity = a, a
	return p
}

func onMac(p Process) Process { return doing(p, Unobserved) }

func echoing(p Process) Process {
	p.Echo = true
	return p
}

// shows returns a screen with the lines of text. "~$" is known to be an empty prompt.
func shows(text string) Screen {
	lines := strings.Split(text, "\n")
	return Screen{Text: terminal.Text{Lines: lines, End: int64(len(lines)), Columns: 80}, EmptyPrompts: []uint32{PromptHash("~$")}}
}

func fullScreen(text string) Screen {
	s := shows(text)
	s.Text.Alternate = true
	return s
}

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// command returns one that was entered at start, on the first line, with changes made to it.
func command(tracking Tracking, shell ShellLocation, changes ...func(*Command)) *Command {
	c := &Command{Tracking: tracking, Shell: shell, At: start, PromptEnd: "$"}
	for _, change := range changes {
		change(c)
	}
	return c
}

func ended(c *Command)        { c.Ended, c.ExitCode = true, new(3) }
func told(c *Command)         { c.EndDelivered = true }
func superseded(c *Command)   { c.Superseded = true }
func unclaimed(c *Command)    { c.Unclaimed = true }
func mayOpenShell(c *Command) { c.MayOpenShell = true }
func doubtful(c *Command)     { c.Doubtful = true }
func backgrounds(c *Command)  { c.Backgrounds = true }

func seen(p Process, screen string, c *Command) Observation {
	return Observation{At: start, Process: p, Screen: shows(screen), Command: c}
}

// reports adds what zsh's hook would have said.
func reports(o Observation, stage Stage) Observation {
	o.Report = Report{Stage: stage, SeesStarts: true}
	return o
}

var unobservedShell = Process{Role: Shell, Input: InputUnobserved, Alone: true}

func TestGuess(t *testing.T) {
	busyDash := onMac(dash)
	busyDash.Alone = false
	pipeline := doing(compiler, Working)
	pipeline.JobActivity = Reading
	sudo := Process{Role: Program, Input: Keys, Relay: true, TakesKeysForChild: true}
	pwsh := Process{Role: Shell, Input: Keys, TakesKeysWhileWorking: true}

	for name, c := range map[string]struct {
		process Process
		want    Finding
	}{
		"the backend saw the shell end":          {Process{Role: Ended}, sure(terminal.Exited, "shell-has-ended")},
		"a terminal on another machine":          {Process{}, sure(terminal.Unknown, "no-foreground-process")},
		"a job has just ended":                   {Process{Role: Vacant}, sure(terminal.Unknown, "no-foreground-process")},
		"a wrapper with no shell yet":            {Process{Role: Wrapper}, sure(terminal.Unknown, "no-foreground-process")},
		"macOS: login":                           {onMac(Process{Role: Starter, Input: Lines}), sure(terminal.Running, "shell-is-starting")},
		"a shell on an unreadable tty":           {Process{Role: Shell, Alone: true}, sure(terminal.Unknown, "shell-with-unknown-input")},
		"Windows: a shell with no hook":          {unobservedShell.CompletedBy(Report{}), sure(terminal.Unknown, "shell-with-unknown-input")},
		"Windows: a hook that is late to tell":   {unobservedShell.CompletedBy(Report{Stage: AtPrompt}), sure(terminal.Unknown, "shell-with-unknown-input")},
		"Windows: a prompt":                      {unobservedShell.CompletedBy(starts(AtPrompt)), sure(terminal.Idle, "editor-reads-keys")},
		"Windows: a prompt after a cmdlet":       {unobservedShell.CompletedBy(starts(InCommand)).CompletedBy(starts(AtPrompt)), sure(terminal.Idle, "editor-reads-keys")},
		"a report changes no shell that is seen": {Process{Role: Shell, Alone: true}.CompletedBy(starts(AtPrompt)), sure(terminal.Unknown, "shell-with-unknown-input")},
		"Windows: a cmdlet":                      {unobservedShell.CompletedBy(starts(InCommand)), likely(terminal.Running, "job-with-unknown-input")},
		"Windows: a slow prompt":                 {unobservedShell.CompletedBy(starts(BeforePrompt)), likely(terminal.Running, "job-with-unknown-input")},
		"a program on an unreadable tty":         {Process{Role: Program}, likely(terminal.Running, "job-with-unknown-input")},
		"gpg, with pinentry":                     {Process{Role: Program, Input: Keys, HasSecretDialog: true}, sure(terminal.Password, "dialog-asks-secret")},
		"a prompt":                               {atPrompt, sure(terminal.Idle, "editor-reads-keys")},
		"macOS: a prompt":                        {onMac(atPrompt), sure(terminal.Idle, "editor-reads-keys")},
		"dash at its prompt":                     {dash, sure(terminal.Idle, "plain-shell-reads-line")},
		"dash under a ptrace restriction":        {doing(dash, Blocked), likely(terminal.Idle, "plain-shell-waits")},
		"dash in its read builtin":               {doing(dash, ReadingByte), sure(terminal.Waiting, "job-reads-line")},
		"dash in a loop":                         {doing(dash, Working), sure(terminal.Running, "job-works")},
		"macOS: dash, at prompt or not":          {onMac(dash), sure(terminal.Unknown, "plain-shell-unobserved")},
		"macOS: dash with a substitution":        {busyDash, likely(terminal.Running, "job-may-read-line")},
		"a build":                                {compiler, sure(terminal.Running, "job-works")},
		"macOS: a build, or cat":                 {onMac(compiler), likely(terminal.Running, "job-may-read-line")},
		"cat":                                    {readsLine, sure(terminal.Waiting, "job-reads-line")},
		"a pipeline of which a part reads":       {pipeline, sure(terminal.Waiting, "job-reads-line")},
		"a REPL":                                 {repl, sure(terminal.Waiting, "job-takes-keys")},
		"a REPL that computes":                   {doing(repl, Working), sure(terminal.Running, "job-works")},
		"macOS: a REPL":                          {onMac(repl), likely(terminal.Waiting, "job-takes-keys")},
		"ssh":                                    {ssh, likely(terminal.Waiting, "job-takes-keys")},
		"a password":                             {readsSecret, sure(terminal.Password, "job-hides-line")},
		"macOS: a password":                      {onMac(readsSecret), likely(terminal.Password, "job-hides-line")},
		"sudo running a command":                 {doing(sudo, Polling), likely(terminal.Running, "takes-keys-for-child")},
		"macOS: sudo running a command":          {onMac(sudo), likely(terminal.Running, "takes-keys-for-child")},
		"macOS: PowerShell asleep":               {onMac(pwsh), likely(terminal.Running, "takes-keys-while-working")},
		"PowerShell asking":                      {doing(pwsh, Reading), sure(terminal.Waiting, "job-takes-keys")},
	} {
		if got := c.process.Guess(); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestClassify(t *testing.T) {
	inFlight, reported := command(Hook, InForeground), command(Hook, InForeground, ended)
	idle := sure(terminal.Idle, "editor-reads-keys")
	unreported := sure(terminal.Unknown, "idle-with-command-in-flight")
	secretPrompt := seen(atPrompt, "token:", nil)
	secretPrompt.Screen.EmptyPrompts = []uint32{PromptHash("token:")}

	for name, c := range map[string]struct {
		o    Observation
		want Finding
	}{
		"a prompt":                           {seen(atPrompt, "~$", nil), idle},
		"a password behind ssh":              {seen(ssh, "me@far's password:", nil), likely(terminal.Password, "program-asks-secret")},
		"a password in German":               {seen(ssh, "[sudo] Passwort für anna:", nil), likely(terminal.Password, "program-asks-secret")},
		"a password in French":               {seen(ssh, "[sudo] Mot de passe de anna :", nil), likely(terminal.Password, "program-asks-secret")},
		"a password in Spanish":              {seen(ssh, "[sudo] contraseña para anna:", nil), likely(terminal.Password, "program-asks-secret")},
		"a password in Russian":              {seen(ssh, "Пароль:", nil), likely(terminal.Password, "program-asks-secret")},
		"a password in Chinese":              {seen(ssh, "[sudo] anna 的密码：", nil), likely(terminal.Password, "program-asks-secret")},
		"a password read key by key":         {seen(repl, "Enter passphrase for key 'id':", nil), sure(terminal.Password, "program-asks-secret")},
		"output that mentions a password":    {seen(compiler, "Password:", nil), sure(terminal.Running, "job-works")},
		"Windows: a password":                {seen(Process{Role: Program, Input: InputUnobserved}, "Password:", nil), likely(terminal.Password, "unobserved-job-asks-secret")},
		"fish's read -s":                     {seen(atPrompt, "~$ read -s\nPassword:", nil), sure(terminal.Password, "builtin-asks-secret")},
		"a prompt that reads like that":      {secretPrompt, idle},
		"zsh's vared":                        {seen(atPrompt, "~$ vared name\nName?", nil), sure(terminal.Waiting, "builtin-asks")},
		"a prompt that ends in a colon":      {seen(atPrompt, "~$ ls\nhere:", nil), idle},
		"macOS: stty -echo in a script":      {seen(onMac(readsSecret), "building", nil), likely(terminal.Running, "echo-off-without-question")},
		"macOS: a password":                  {seen(onMac(readsSecret), "Key:", nil), likely(terminal.Password, "job-hides-line")},
		"macOS: echo off, screen not read":   {Observation{Process: onMac(readsSecret)}, likely(terminal.Password, "job-hides-line")},
		"macOS: stty -icanon in a script":    {seen(echoing(onMac(repl)), "building", nil), likely(terminal.Running, "echo-on-without-question")},
		"macOS: the same, with a question":   {seen(echoing(onMac(repl)), "Go on?", nil), likely(terminal.Waiting, "job-takes-keys")},
		"macOS: root's shell":                {seen(rootsShell, "root#", nil), idle},
		"macOS: root's script, in read -e":   {seen(rootsShell, "Install where", nil), sure(terminal.Unknown, "other-users-shell-without-prompt")},
		"a command not started yet":          {seen(atPrompt, "~$ make", inFlight), unreported},
		"its end is reported":                {seen(atPrompt, "~$ make", reported), idle},
		"its prompt is back, with no report": {seen(atPrompt, "~$ make\nsrc$", inFlight), idle},
		"a line that is no prompt":           {seen(atPrompt, "~$ make\nready", inFlight), unreported},
		"dash's prompt is back":              {seen(dash, "$ make\nany text", inFlight), sure(terminal.Idle, "plain-shell-reads-line")},
		"markers need a proved prompt":       {seen(atPrompt, "~$ make\ncosts 5$", command(Markers, InForeground)), unreported},
		"a command that never arrived":       {seen(atPrompt, "~$", command(Markers, InForeground, doubtful)), idle},
		"a request that was not taken":       {seen(atPrompt, "~$ mine", command(Hook, InForeground, unclaimed)), idle},
		"macOS: dash's first prompt":         {reports(seen(onMac(dash), "$", nil), AtPrompt), sure(terminal.Idle, "hook-reported-prompt")},
		"another shell has the foreground":   {seen(atPrompt, "~$ zsh", command(Hook, BehindNested)), idle},
		"macOS: dash has reported":           {seen(onMac(dash), "$ make\n$", reported), sure(terminal.Idle, "hook-reported-prompt")},
		"macOS: dash has run more since":     {seen(onMac(dash), "$", command(Hook, InForeground, ended, superseded)), sure(terminal.Unknown, "plain-shell-unobserved")},
	} {
		if got := Classify(c.o); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestCheckReady(t *testing.T) {
	far := seen(ssh, "far$ make", command(Markers, InForeground))
	interrupted := far
	interrupted.SentAt = start

	for name, c := range map[string]struct {
		o                 Observation
		want, wantAssumed Readiness
	}{
		"a prompt":                      {seen(atPrompt, "~$", nil), "ready-at-shell", "ready-at-shell"},
		"a build":                       {seen(compiler, "cc", nil), "busy-running", "busy-running"},
		"macOS: a build":                {seen(onMac(compiler), "cc", nil), "busy-running", "busy-running"},
		"a password":                    {seen(readsSecret, "Password:", nil), "busy-with-secret", "busy-with-secret"},
		"a password behind ssh":         {seen(ssh, "Password:", nil), "busy-with-secret", "busy-with-secret"},
		"a REPL":                        {seen(repl, ">>>", nil), "busy-with-input", "ready-assumed"},
		"ssh":                           {seen(ssh, "far$", nil), "busy-behind-relay", "ready-assumed"},
		"ssh, busy with encryption":     {seen(doing(ssh, Working), "far$", nil), "busy-behind-relay", "ready-assumed"},
		"a command behind ssh":          {far, "busy-with-earlier", "busy-with-earlier"},
		"the same after Ctrl-C":         {interrupted, "busy-with-earlier", "ready-assumed"},
		"sudo -i behind ssh":            {seen(ssh, "far$ sudo -i\nroot#", command(Markers, InForeground, mayOpenShell)), "busy-with-earlier", "ready-assumed"},
		"a download behind sudo":        {seen(ssh, "far$ sudo get\n40%", command(Markers, InForeground, mayOpenShell)), "busy-with-earlier", "busy-with-earlier"},
		"Ctrl-R in bash":                {seen(atPrompt, "(reverse-i-search)`ma': make", nil), "busy-with-search", "busy-with-search"},
		"Ctrl-R in zsh behind ssh":      {seen(ssh, "far$\nbck-i-search: _", nil), "busy-behind-relay", "busy-with-search"},
		"a slow prompt hook":            {reports(seen(compiler, "", nil), BeforePrompt), "busy-with-prompt-hook", "busy-with-prompt-hook"},
		"a prompt hook that asks":       {reports(seen(readsLine, "Load .env?", nil), BeforePrompt), "busy-with-input", "ready-assumed"},
		"a loop in the shell":           {seen(shellLoop, "~$ loop", command(Hook, InForeground)), "busy-with-earlier", "busy-with-earlier"},
		"an end that was not reported":  {seen(atPrompt, "~$ make\n>>", command(Hook, InForeground)), "busy-unreported", "ready-at-shell"},
		"nothing in the foreground":     {seen(Process{Role: Vacant}, "done", nil), "busy-vacant", "ready-assumed"},
		"macOS: root's odd prompt":      {seen(rootsShell, "root at work", nil), "busy-unknown", "ready-at-shell"},
		"macOS: dash":                   {seen(onMac(dash), "$", nil), "busy-unknown", "ready-at-shell"},
		"a terminal on another machine": {seen(Process{}, "$", nil), "busy-unknown", "ready-assumed"},
	} {
		if got, assumed := CheckReady(c.o, false), CheckReady(c.o, true); got != c.want || assumed != c.wantAssumed {
			t.Errorf("%s: got %s, and %s if a shell is assumed; want %s and %s", name, got, assumed, c.want, c.wantAssumed)
		}
	}
}

func TestBetweenPrompts(t *testing.T) {
	sent := func(ago time.Duration, c *Command) Observation {
		o := seen(atPrompt, "~$", c)
		o.SentAt = start.Add(-ago)
		return o
	}
	for name, c := range map[string]struct {
		o       Observation
		pause   time.Duration
		between bool
	}{
		"a prompt":                  {seen(atPrompt, "~$", nil), 0, false},
		"keys were just sent":       {sent(100*time.Millisecond, nil), HandoverLimit - 100*time.Millisecond, true},
		"the clock has gone back":   {sent(-time.Hour, nil), HandoverLimit, true},
		"they were sent long ago":   {sent(time.Second, nil), 0, false},
		"their result was given":    {sent(0, command(Untracked, InForeground, told)), 0, false},
		"a slow prompt hook":        {seen(shellLoop, "", command(Hook, InForeground, ended)), 0, true},
		"one that starts a program": {reports(seen(compiler, "", nil), BeforePrompt), 0, true},
		"a slow zle-line-init":      {reports(seen(compiler, "~$", nil), AtPrompt), 0, true},
		"the person's loop":         {reports(seen(shellLoop, "", nil), InCommand), 0, false},
		"keys were typed ahead":     {seen(Process{Role: Shell, Input: LineEditor, Unread: true}, "~$", nil), 0, true},
		"a loop that we entered":    {seen(shellLoop, "", command(Hook, InForeground)), 0, false},
	} {
		if pause, between := BetweenPrompts(c.o); pause != c.pause || between != c.between {
			t.Errorf("%s: got %v and %t", name, pause, between)
		}
	}
}

func TestLastCommand(t *testing.T) {
	exited := seen(Process{Role: Ended}, "exit", command(Hook, Gone, told))
	exited.Screen.Text.Info = terminal.Info{Exited: true, ExitCode: new(7)}
	toldOf5 := func(c *Command) { c.EndDelivered, c.DeliveredExitCode = true, new(5) }

	for name, c := range map[string]struct {
		o       Observation
		code    int // -1 for none
		current bool
	}{
		"there is none":                         {seen(atPrompt, "~$", nil), -1, false},
		"it is running":                         {seen(compiler, "cc", command(Hook, NotInForeground)), -1, true},
		"its end was told":                      {seen(atPrompt, "~$", command(Hook, InForeground, ended, told)), 3, true},
		"the person is running another":         {seen(compiler, "cc", command(Hook, NotInForeground, ended, told)), 3, false},
		"the person has run another":            {seen(atPrompt, "~$", command(Hook, InForeground, ended, told, superseded)), -1, false},
		"and nobody was told of ours":           {seen(atPrompt, "~$", command(Hook, InForeground, ended, superseded)), -1, true},
		"the person has run another behind ssh": {seen(ssh, "far$ sleep 4", command(Markers, InForeground, toldOf5, superseded)), -1, false},
		"it ended behind ssh":                   {seen(ssh, "far$", command(Markers, InForeground, toldOf5)), 5, true},
		"and ssh has gone since":                {seen(atPrompt, "~$", command(Markers, Gone, toldOf5)), 5, false},
		"it ended the shell":                    {exited, 7, true},
	} {
		code := -1
		if known := c.o.LastExitCode(); known != nil {
			code = *known
		}
		if current := c.o.CommandIsCurrent(); code != c.code || current != c.current {
			t.Errorf("%s: got the code %d, and current %t", name, code, current)
		}
	}
}

func TestExitCodeIsInDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		code   int
		output string
		took   time.Duration
		want   bool
	}{
		"zsh kept the code of the command before": {0, "^C", time.Millisecond, true},
		"the shell gave the interruption's own":   {130, "^C", time.Millisecond, false},
		"a server caught Ctrl-C, and left":        {0, "^C", time.Minute, false},
		"it had yet to turn its % sign off":       {99, "^C%", time.Millisecond, true},
		"stty -a":                                 {0, "intr = ^C", time.Millisecond, false},
	} {
		if got := ExitCodeIsInDoubt(c.code, c.output, c.took); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestMayBeAboutToStart(t *testing.T) {
	forked := compiler
	forked.Forked = true
	for name, c := range map[string]struct {
		o    Observation
		want bool
	}{
		"an idle prompt":                  {seen(atPrompt, "~$", nil), false},
		"the shell has yet to read Enter": {seen(atPrompt, "~$ make", command(Hook, InForeground)), true},
		"it has forked":                   {seen(forked, "~$ make", command(Hook, NotInForeground)), true},
		"the program has started":         {seen(compiler, "~$ make", command(Hook, NotInForeground)), false},
	} {
		if got := c.o.MayBeAboutToStart(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestStartup(t *testing.T) {
	var s Startup
	for _, c := range []struct {
		after   time.Duration
		process Process
		over    bool
	}{
		{0, Process{}, false},
		{5 * time.Second, shellLoop, false}, // slow rc files
		{5*time.Second + RCQuestionFor, readsLine, false},
		{6*time.Second + RCQuestionFor, readsLine, true}, // they ask whether to update
		{8 * time.Second, shellLoop, false},
		{10 * time.Second, unobservedShell, false}, // on Windows, it may still be loading
		{12 * time.Second, atPrompt, true},
	} {
		if over := s.IsOver(Observation{At: start.Add(c.after), Process: c.process}); over != c.over {
			t.Errorf("after %v: got %t", c.after, over)
		}
	}
}

func TestDebugLogHoldsNoText(t *testing.T) {
	o := seen(atPrompt, "hunter2\nhunter2 ☃", command(Hook, InForeground, func(c *Command) { c.PromptEnd = "☃" }))
	o.Screen.Text.Info.Name, o.Screen.Text.Marks = "hunter2", []terminal.Mark{{Label: "hunter2"}}
	if logged := o.String(); strings.Contains(logged, "hunter2") || strings.Contains(logged, "☃") || !strings.Contains(logged, "Input:editor") {
		t.Errorf("got %s", logged)
	}
}

// A rule's name is a string such as "job-works". Each table compares the rule that fired with the one in its row.
func TestEveryRuleHasARow(t *testing.T) {
	ruleName := regexp.MustCompile(`^"[a-z]+(-[a-z]+)+"$`)
	rules, rows := map[string]bool{}, map[string]bool{}
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		found := rules
		if strings.HasSuffix(name, "_test.go") {
			found = rows
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && ruleName.MatchString(literal.Value) {
				found[literal.Value] = true
			}
		}
	}
	if len(rules) == 0 {
		t.Fatal("found no rules")
	}
	for rule := range rules {
		if !rows[rule] {
			t.Errorf("no table has a row for the rule %s", rule)
		}
	}
}

// starts returns the report of a hook that sees commands start.
func starts(stage Stage) Report { return Report{Stage: stage, SeesStarts: true} }
