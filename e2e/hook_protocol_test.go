//go:build unix

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"termpilot/internal/shell"
	"termpilot/internal/shell/journal"
	"termpilot/internal/testkit/rig"
)

// One table of the protocol that package journal describes. It runs against every real hook, and against the
// imitation in faketerm, so that the core's own tests cannot rely on anything that a real shell would not do.

// A feature is something that only some hooks have.
type feature int

const (
	key       feature = 1 << iota // its line editor answers when termpilot's key is pressed; without it, a typed line claims a request
	records                       // it records the person's commands
	listsJobs                     // it lists its background jobs when it answers a check
	// checksJournal is for a hook that takes its claim back if it cannot record the command.
	checksJournal
	// seesWaitingKeys is for one that gives no answer while more keys are waiting.
	seesWaitingKeys
	// resumes is for one that can report an exit code late, after a command has taken it out of the prompt.
	resumes
)

type hookedShell struct {
	name, program string
	family        string // of the hook's script: bash, zsh, fish, pwsh, nu or sh
	features      feature
}

func (sh hookedShell) has(features feature) bool { return sh.features&features == features }

const (
	bashAndZsh     = key | records | listsJobs | checksJournal | seesWaitingKeys | resumes
	bashWithoutKey = records | checksJournal | resumes
)

func TestProtocolOfTheFakeHook(t *testing.T) {
	rig.Passes(t)
	testProtocol(t, driveFakeHook, []hookedShell{
		{"bash", "bash", "bash", bashAndZsh},
		{"zsh", "zsh", "zsh", bashAndZsh},
		{"bash without the key", "sh", "bash", bashWithoutKey},
	})
}

func TestProtocolOfTheRealHooks(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	testProtocol(t, driveRealHook, []hookedShell{
		{"bash", "bash", "bash", bashAndZsh},
		{"old-bash", "old-bash", "bash", bashAndZsh},
		{"zsh", "zsh", "zsh", bashAndZsh},
		{"bash without the key", "bash", "bash", bashWithoutKey},
		{"fish", "fish", "fish", key | records | listsJobs | checksJournal},
		{"pwsh", "pwsh", "pwsh", key | records},
		{"nu", "nu", "nu", key | records},
		{"dash", "dash", "sh", checksJournal},
	})
}

// testProtocol runs the table in one terminal for each shell. Each row starts and ends at an empty prompt.
func testProtocol(t *testing.T, drive func(*testing.T, hookedShell) *hookDriver, shells []hookedShell) {
	t.Parallel()
	for _, sh := range shells {
		t.Run(sh.name, func(t *testing.T) {
			t.Parallel()
			driver := drive(t, sh)
			driver.await("the first prompt", func() bool { return driver.prompt() != "" })
			driver.awaitEmptyPrompt()
			for _, row := range protocol {
				if !sh.has(row.needs) {
					continue
				}
				passed := t.Run(row.name, func(t *testing.T) {
					h := *driver
					h.T = t
					rig.Must(t, h.dir.ClearRequest())
					row.test(&h)
				})
				if !passed {
					return // the terminal may be in any state
				}
			}
		})
	}
}

var protocol = []struct {
	name  string
	needs feature
	test  func(h *hookDriver)
}{
	{"a prompt says what the shell can do", 0, func(h *hookDriver) {
		sh := h.log().Shell(h.info.PID)
		equal(h.T, "the hook is this release's", sh.IsCurrent, true)
		equal(h.T, "key", sh.Can.Key, h.has(key))
		equal(h.T, "records", sh.Can.Records, h.has(records))
		equal(h.T, "jobs", sh.Can.ListsJobs, h.has(listsJobs))
		equal(h.T, "it names a version of bash", sh.Can.BashVersion > 0, h.family == "bash")
		equal(h.T, "commands", len(h.log().Commands), 0)
	}},

	// An agent's commands.

	{"run at an empty prompt", 0, func(h *hookDriver) {
		c := h.run(h.toRun("echo one"))
		h.is(c, "agent echo one 0")
		equal(h.T, "its shell", c.PID, h.info.PID)
		equal(h.T, "it has both times", c.Took() != nil, h.family != "sh")
		h.isMarked(c.ID, "one", 0)
	}},
	{"exit codes", 0, func(h *hookDriver) {
		for _, code := range []int{1, 7, 7, 255, 0} {
			c := h.run(h.toRun(h.exit(code)))
			h.is(c, fmt.Sprint("agent ", h.exit(code), " ", code))
			h.isMarked(c.ID, "", code)
		}
	}},
	{"the text on record is not the line that is entered", 0, func(h *hookDriver) {
		r := h.toRun("echo entered")
		r.Text = "two lines,\nwith\ta tab, a \\n and a %s "
		h.is(h.run(r), "agent "+r.Text+" 0")
		h.isMarked(r.ID, "entered", 0)
	}},
	{"a line with a backslash and a percent sign", 0, func(h *hookDriver) {
		h.isMarked(h.run(h.toRun(`echo 'a\%s\z'`)).ID, `a\%s\z`, 0)
	}},
	{"an agent's private command", 0, func(h *hookDriver) {
		r := h.toRun("echo " + hiddenWord)
		r.Text = ""
		h.is(h.run(r), "agent  0")
		lacks(h.T, h.read(h.dir.File("journal")), hiddenWord)
	}},
	{"the directory before and after", 0, func(h *hookDriver) {
		for _, dirs := range [][2]string{{h.home, "/usr"}, {"/usr", h.home}} {
			c := h.run(h.toRun("cd " + dirs[1]))
			equal(h.T, "the directories", [2]string{c.Dir, c.FinalDir}, dirs)
		}
	}},
	{"an agent's command is on record while it runs", 0, func(h *hookDriver) {
		r := h.write(h.toRun(h.phrases.ask))
		running := h.whileAsking(func() { h.answers(r, journal.Claimed) })
		equal(h.T, "the running command", running.ID, r.ID)
		h.is(h.log().Latest(), "agent "+r.Text+" 0")
	}},
	{"visible markers", 0, func(h *hookDriver) {
		for _, markers := range []shell.Markers{shell.EndLine, shell.BothLines} {
			r := h.toRun(h.exit(3))
			r.Markers = markers
			h.run(r)
			h.shows("[termpilot " + r.ID + ", exit 3]")
			equal(h.T, "there is a start line", strings.Contains(h.screen(), "[termpilot "+r.ID+"]"), markers == shell.BothLines)
			equal(h.T, "there are invisible marks too", h.hasMarks(r.ID), false)
		}
		h.isMarked(h.run(h.toRun("echo again")).ID, "again", 0)
	}},

	// Requests that must not run.

	{"no request", 0, func(h *hookDriver) { h.ignores(h.toRun("echo " + neverPrinted)) }},
	{"withdrawn", 0, func(h *hookDriver) {
		r := h.write(h.toRun("echo " + neverPrinted))
		equal(h.T, "what became of it", h.dir.Withdraw(r.ID), journal.Withdrawn)
		h.ignores(r)
		equal(h.T, "the answer", h.dir.Answer(r.ID), journal.Withdrawn)
	}},
	{"for another shell", 0, func(h *hookDriver) {
		r := h.toRun("echo " + neverPrinted)
		r.PID++
		h.ignores(h.write(r))
		equal(h.T, "the answer", h.dir.Answer(r.ID), journal.Unanswered)
	}},
	{"claimed already", 0, func(h *hookDriver) {
		r := h.toRun("echo once")
		h.run(r)
		equal(h.T, "what a withdrawal finds", h.dir.Withdraw(r.ID), journal.Claimed)
		h.ignores(r)
	}},
	{"past its deadline", 0, func(h *hookDriver) {
		r, path := h.write(h.toRun("echo late")), h.dir.File("request")
		expired := regexp.MustCompile(`^(\S+ \d+) \d+`).ReplaceAllString(h.read(path), "$1 1000000000")
		rig.Must(h.T, os.WriteFile(path, []byte(expired), 0o600))
		if h.has(key) {
			h.answers(r, journal.Late)
			h.ignores(r)
		} else { // a typed line names its request, and so needs no deadline
			h.untilNextPrompt(func() { h.answers(r, journal.Claimed) })
			h.is(h.log().Latest(), "agent echo late 0")
		}
	}},
	{"a request to stop", key, func(h *hookDriver) {
		r := h.toRun("echo " + neverPrinted)
		r.Action, r.Text = journal.Stop, h.prompt()
		h.ignores(h.write(r))
	}},
	{"the journal cannot be written", key | checksJournal, func(h *hookDriver) {
		path := h.dir.File("journal")
		rig.Must(h.T, os.Rename(path, path+".aside"))
		r := h.write(h.toRun("echo " + neverPrinted))
		h.answers(r, journal.Unwritable)
		rig.Must(h.T, os.Rename(path+".aside", path))
		equal(h.T, "the latest command is a lost one", h.log().Latest().Lost, true)
		h.ignores(r)
		commands := h.log().Commands
		equal(h.T, "the lost one stays on record, before the next", commands[len(commands)-2].Lost && !h.log().Latest().Lost, true)
	}},

	// What the prompt holds.

	{"check at an empty prompt", key, func(h *hookDriver) {
		r, prompt := h.write(h.to(journal.Check)), h.prompt()
		h.answers(r, journal.Empty)
		h.awaitEmptyPrompt()
		equal(h.T, "jobs", len(h.dir.Jobs(r.ID)), 0)
		equal(h.T, "the prompt", h.prompt(), prompt)
	}},
	{"half-typed text", key, func(h *hookDriver) {
		h.press("echo half")
		h.shows("$ echo half")
		h.answers(h.write(h.to(journal.Check)), journal.HalfTyped)
		h.answers(h.write(h.toRun("echo "+neverPrinted)), journal.HalfTyped)
		h.awaitEditor()
		h.is(h.enter("-typed"), "person echo half-typed 0")
	}},
	{"the second line of a command", key, func(h *hookDriver) {
		// The editors of bash and zsh read each line anew. The others still hold the first.
		empty, typed := journal.HalfTyped, journal.HalfTyped
		switch h.family {
		case "bash":
			empty = journal.Nested
		case "zsh":
			empty, typed = journal.Nested, journal.Nested
		}
		h.press("echo 'first\r")
		secondPrompt := map[string]string{"bash": ">", "zsh": ">", "fish": "'first", "pwsh": ">>", "nu": ":::"}[h.family] // fish has none
		h.await("the second prompt", func() bool { return strings.HasSuffix(h.screen(), secondPrompt) })
		h.answers(h.write(h.toRun("echo "+neverPrinted)), empty)
		h.awaitEditor()
		h.press("2nd")
		h.shows("2nd")
		h.answers(h.write(h.to(journal.Check)), typed)
		h.awaitEditor()
		h.is(h.enter("'"), "person echo 'first\n2nd' 0")
	}},
	{"a terminal's answer to a query is not half-typed text", key, func(h *hookDriver) {
		h.press("62;22c")
		h.shows("$ 62;22c")
		h.isMarked(h.run(h.toRun("echo clean")).ID, "clean", 0)
	}},
	{"more keys are waiting", key | seesWaitingKeys, func(h *hookDriver) {
		r := h.write(h.toRun("echo " + neverPrinted))
		h.is(h.enter(journal.Key+"echo behind"), "person echo behind 0")
		equal(h.T, "the answer", h.dir.Answer(r.ID), journal.Unanswered)
	}},

	// The person's commands.

	{"the person's command", records, func(h *hookDriver) {
		h.is(h.enter(h.exit(3)), "person "+h.exit(3)+" 3")
		prompt := h.prompt()
		c := h.enter("echo theirs")
		h.is(c, "person echo theirs 0")
		equal(h.T, "its id and directory", c.ID+" "+c.Dir, prompt+" "+h.home)
		if h.has(key) {
			h.isMarked(c.ID, "theirs", 0)
		} else { // bash then has no PS0, by which to see a command start
			equal(h.T, "it has marks", h.hasMarks(c.ID), false)
		}
	}},
	{"bash records the person's command only when it ends", records, func(h *hookDriver) {
		running := h.whileAsking(func() { h.press(h.phrases.ask + "\r") })
		equal(h.T, "it was on record while it ran", running.Text == h.phrases.ask, h.family != "bash")
		h.is(h.log().Latest(), "person "+h.phrases.ask+" 0")
	}},
	{"line breaks are on record", records, func(h *hookDriver) {
		h.is(h.enter("echo 'a\r\rb'"), "person echo 'a\n\nb' 0")
	}},
	{"a long line is cut", records, func(h *hookDriver) {
		line := "echo " + strings.Repeat("y", journal.MaxText)
		h.is(h.enter(line), "person "+line[:journal.MaxText]+" 0")
	}},
	{"an empty line", records, func(h *hookDriver) {
		before := h.log().Latest().ID
		if c := h.enter(""); h.has(key) {
			equal(h.T, "the latest command", c.ID, before)
		} else { // without PS0, bash cannot tell it from a line that the history has ignored
			h.is(c, "person  -1")
		}
	}},
	{"a leading space makes a line private", records, func(h *hookDriver) { h.recordsNothingOf(" " + longPrivateLine) }},
	{"every line is private while access is off", records, func(h *hookDriver) {
		rig.Must(h.T, os.WriteFile(h.settings, []byte(`access = "off"`), 0o600))
		h.recordsNothingOf(longPrivateLine)
		rig.Must(h.T, os.Remove(h.settings))
		h.enter("")
		h.is(h.enter("echo on"), "person echo on 0")
	}},
	{"a line that termpilot has typed as keys", records, func(h *hookDriver) {
		h.dir.RecordSent(h.info.PID, "echo sent")
		h.is(h.enter("echo sent"), "agent echo sent 0")
	}},

	// A hook that has been taken out of the prompt.

	{"an exit code is reported late", resumes, func(h *hookDriver) {
		r := h.write(h.toRun(h.phrases.unhook + "; echo unhooked; " + h.exit(5)))
		h.answers(r, journal.Claimed)
		h.shows("\nunhooked\n")
		h.awaitEmptyPrompt()
		h.is(h.log().Latest(), "agent "+r.Text+" -1")
		resume := h.to(journal.Resume)
		resume.Text = r.ID
		h.untilNextPrompt(func() { h.answers(h.write(resume), journal.Resumed) })
		h.is(h.log().Latest(), "agent "+r.Text+" 5")
	}},
	{"the hook puts itself back for a request", key | resumes, func(h *hookDriver) {
		h.press(h.phrases.unhook + "; echo removed\r")
		h.shows("\nremoved\n")
		h.awaitEmptyPrompt()
		if h.family == "bash" { // it needs a new prompt first
			h.untilNextPrompt(func() { h.answers(h.write(h.toRun("echo "+neverPrinted)), journal.Reinstalled) })
		}
		h.is(h.run(h.toRun(h.exit(6))), "agent "+h.exit(6)+" 6")
	}},

	// This is last, because its job lasts until the terminal is closed.
	{"a check lists the jobs", listsJobs, func(h *hookDriver) {
		h.run(h.toRun("sleep 600 &"))
		r := h.write(h.to(journal.Check))
		h.answers(r, journal.Empty)
		jobs := h.dir.Jobs(r.ID)
		equal(h.T, "jobs", len(jobs), 1)
		job, _ := h.system.Process(jobs[0])
		equal(h.T, "the job's parent", job.Parent, h.info.PID)
	}},
}

// whileAsking starts the command that asks a question, and answers it. It returns the command that was running meanwhile, by the journal.
func (h *hookDriver) whileAsking(start func()) (running journal.Command) {
	h.Helper()
	h.untilNextPrompt(func() {
		start()
		h.await("the question", func() bool { return strings.HasSuffix(h.screen(), "\nName?") })
		if c, isRunning := h.log().Running(h.info.PID); isRunning {
			running = c
		}
		h.press("Ada\r")
	})
	return running
}

// longPrivateLine is long, so that a shorter one would not overwrite it in a file.
var longPrivateLine = "echo " + strings.Repeat("x", 300) + " " + hiddenWord

// recordsNothingOf enters a line with hiddenWord in it, and checks that the hook's files say only that something has run.
func (h *hookDriver) recordsNothingOf(line string) {
	h.Helper()
	before, prompt := len(h.log().Commands), h.prompt()
	h.is(h.enter(line), "person  -1")
	equal(h.T, "new commands", len(h.log().Commands)-before, 1)
	files, err := os.ReadDir(string(h.dir))
	rig.Must(h.T, err)
	for _, file := range files {
		lacks(h.T, h.read(h.dir.File(file.Name())), hiddenWord)
	}
	// bash prints its start mark before it can know that the line is private.
	equal(h.T, "it has marks", h.hasMarks(prompt), h.family == "bash" && h.has(key))
}
