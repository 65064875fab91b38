//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// whereAnswersAreQuick runs a test on each kind of terminal that is read without an app.
func whereAnswersAreQuick(t *testing.T, test func(d *desk)) {
	t.Parallel()
	for _, kind := range []string{"pty", "shell", "tmux"} {
		runCase(t, kind, "bash", func(t *testing.T) { test(newDesk(t, kind, "bash")) })
	}
}

// patiently keeps a busy machine from ending a wait.
var patiently = args{"wait_seconds": 30}

func (t *term) enter(line string) control.Progress {
	t.Helper()
	return t.send(args{"text": line, "enter": true, "wait_seconds": 30})
}

// startPostgres starts a server with only a socket, and returns the directory of that.
func startPostgres(t *testing.T) (dir string) {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(installed) == 0 {
		rig.Lacking(t, "Debian's PostgreSQL is not installed")
	}
	dir, err := os.MkdirTemp("", "pg")
	rig.Must(t, err)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(installed[0]+"/"+name, append(args, "-D", dir)...)
		if cmd.Dir = dir; os.Geteuid() == 0 { // it refuses to run as root
			const nobody = 65534
			rig.Must(t, os.Chown(dir, nobody, nobody))
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return cmd
	}
	t.Cleanup(func() { _, _ = command("pg_ctl", "stop", "-m", "immediate").Run(), os.RemoveAll(dir) })
	rig.Must(t, command("initdb", "--no-sync", "-U", "me", "-A", "trust").Run())
	rig.Must(t, command("pg_ctl", "start", "-l", "log", "-o", "-c listen_addresses= -k "+dir).Run())
	return dir
}

// Each line is given a number, and prints the next one last of all. The first answers at once, and the others take their time.
var repls = map[string]struct {
	start, prompt string
	lines         []string
}{
	"python3": {"python3 -q", ">>>", []string{
		"%d+1", "__import__('time').sleep(.3) or %d+1", "sum(range(3000000))*0+%d+1", "__import__('os').system('sleep .1')+%d+1",
		"[print('>>> ', end='', flush=True) or __import__('time').sleep(.02) for _ in 'abc'] and print('', %d+1)",
	}},
	"node": {"node", ">", []string{
		"%d+1", "await new Promise(r => setTimeout(r, 400, %d+1))", "for (let i = 0; i < 1e8; i++); %d+1",
		"child_process.execSync('sleep .1').length+%d+1",
		"for (const s of 'abc') { console.log(s); await new Promise(r => setTimeout(r, 20)) }; %d+1",
	}},
	"gdb": {"gdb -q -nx", "(gdb)", []string{
		"print %d+1", "shell sleep .3; echo $((%d+1))", "shell for s in a b c; do echo $s; sleep .02; done; echo $((%d+1))",
	}},
	"psql": {"psql -XtA -U me postgres", "postgres=#", []string{
		"select %d+1;", "select %d+1 from pg_sleep(.3);", `\! sleep .1; echo $((%d+1))`, `select 1 \; select 2 \; select %d+1 from pg_sleep(.02);`,
	}},
	"sqlite3": {"sqlite3", "sqlite>", []string{
		"select %d+1;", "with c(x) as (select 1 union all select x+1 from c where x < 500000) select count(*)*0+%d+1 from c;",
		".shell sleep .3 && expr %d + 1",
	}},
	"bash": {"", "$", []string{"echo $((%d+1))", "sleep .1; echo $((%d+1))", "read -t .1; echo $((%d+1))", "printf '$ '; sleep .1; echo $((%d+1))"}},
}

func TestALineIsAnsweredWhole(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence, rig.NoMac, rig.NoRace)
	t.Parallel()
	for name, repl := range repls {
		t.Run(name, func(t *testing.T) {
			rig.Need(t, name)
			start := repl.start
			if name == "psql" {
				start += " -h " + startPostgres(t)
			}
			whereAnswersAreQuick(t, func(d *desk) {
				a, want := d.theirs(), control.Done
				if a.runs("true", "", 0); start != "" {
					want = control.Waiting
					equal(d.T, "the first prompt", strings.HasSuffix(a.is(a.run(start, patiently), want).Output, repl.prompt), true)
				}
				for n := range *rounds {
					line := repl.lines[0]
					if slow := n%60 - 1; slow >= 0 && slow < len(repl.lines) {
						line = repl.lines[slow]
					}
					output := strings.TrimSpace(a.is(a.enter(fmt.Sprintf(line, 1000*n)), want).Output)
					answer, hasPrompt := strings.CutSuffix(output, "\n"+repl.prompt)
					if !strings.HasSuffix(answer, strconv.Itoa(1000*n+1)) || !hasPrompt && start != "" {
						d.Fatalf("in round %d, %s gave %q", n, line, output)
					}
				}
			})
		})
	}
}

func TestAKeyIsAnsweredWhole(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	for name, c := range map[string]struct {
		start string
		step  func(n int) (key, shows string)
	}{
		"less": {"less numbers", func(n int) (string, string) { return "Down", fmt.Sprintf("\n%d\n", n+20) }},
		"vim":  {"vim -u NONE -N -n -c 'set ruler' numbers", func(n int) (string, string) { return "Down", fmt.Sprintf(" %d,1 ", n+2) }},
		"fzf": {"fzf -e <numbers", func(n int) (string, string) {
			return []string{"7", "7", "Backspace", "Backspace"}[n%4], []string{" 6878/", " 560/", " 6878/", " 20000/"}[n%4]
		}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Need(t, name)
			whereAnswersAreQuick(t, func(d *desk) {
				a := d.theirs()
				a.runs("seq 20000 >numbers", "", 0)
				a.is(a.run(c.start, patiently), control.Waiting)
				for n := range *rounds {
					key, shows := c.step(n)
					p := a.is(a.send(args{"keys": key, "wait_seconds": 30}), control.Waiting)
					if !strings.Contains("\n"+p.Output, shows) {
						d.Fatalf("in round %d, %q is not in\n%s", n, shows, p.Output)
					}
				}
			})
		})
	}
}

// chat takes an Enter within 120 ms of other keys for part of a paste. It needs half a second for a
// long text, and throws away what is typed meanwhile. It answers in a thread, while it goes on taking keys.
const chat = `import os, re, sys, termios, threading, time, tty
tty.setraw(0)
def show(text): os.write(1, text.replace("\n", "\r\n").encode())
def answer(text):
    end = time.time() + .3
    while "compute" in text and time.time() < end: pass
    time.sleep(.3 if "sleep" in text else 0)
    show(f"got {len(text.splitlines())} lines, ending in {text.split()[-1]}\nyou> ")
show("\x1b[?2004h" * ("pastes" in sys.argv) + "you> ")
text, last = "", 0
while keys := os.read(0, 1 << 16).decode():
    if keys == "\r" and time.time() - last > .12:
        show("\n")
        threading.Thread(target=answer, args=(text,)).start()
        text = ""
        continue
    text += re.sub("\x1b.20[01]~", "", keys)
    if text.endswith("last"):
        time.sleep(.5)
        termios.tcflush(0, termios.TCIFLUSH)
        show("[pasted]")
    elif len(text.splitlines()) == 1:
        show(keys)
    last = time.time()
`

func TestEnterReachesAChatProgram(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	t.Parallel()
	for _, mode := range []string{"pastes", "times"} {
		t.Run(mode, func(t *testing.T) {
			rig.Need(t, "python3")
			whereAnswersAreQuick(t, func(d *desk) {
				d.Write("chat.py", chat)
				a := d.theirs()
				a.is(a.run("python3 chat.py "+mode, patiently), control.Waiting)
				for range max(*rounds/60, 1) {
					for _, text := range []string{"hello", "please compute", "please sleep", strings.Repeat("a line\n", 199) + "the last"} {
						want := fmt.Sprintf("got %d lines, ending in %s\nyou>", 1+strings.Count(text, "\n"), text[strings.LastIndexByte(text, ' ')+1:])
						contains(d.T, a.is(a.enter(text), control.Waiting).Output, want)
					}
				}
			})
		})
	}
}

func TestWhatFollowsAnAnswerIsNotLost(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	rig.Need(t, "node")
	whereAnswersAreQuick(t, func(d *desk) {
		a := d.theirs()
		a.is(a.run("node", patiently), control.Waiting)
		for n := range *rounds / 3 {
			p := a.is(a.enter(fmt.Sprintf("void setTimeout(() => console.log('late', %d+1), %d)", 1000*n, n%20)), control.Waiting)
			if late := fmt.Sprint("late ", 1000*n+1); !strings.Contains(p.Output, late) {
				a.is(a.wait(args{"since": p.Cursor, "until": late, "wait_seconds": 30}), control.Matched)
			}
			a.send(args{"keys": "C-l", "force": true})
		}
	})
}

func TestAnswersThatAreNotTheSamePrompt(t *testing.T) {
	rig.Passes(t, rig.MacOSEvidence)
	rig.Need(t, "python3")
	rig.Need(t, "less")
	whereAnswersAreQuick(t, func(d *desk) {
		a := d.theirs()
		a.is(a.run("python3 -q", patiently), control.Waiting)
		for _, step := range []struct {
			line   string
			status control.Status
			ending string
		}{
			{"if 1:", control.Waiting, "..."}, {"  6*7", control.Waiting, "..."}, {"", control.Waiting, "42\n>>>"},
			{"input('Name? ')", control.Waiting, "Name?"}, {"Ada", control.Waiting, "'Ada'\n>>>"},
			{"input()", control.Waiting, ""}, {"unasked", control.Waiting, "'unasked'\n>>>"},
			{"len(__import__('getpass').getpass())", control.Password, "Password:"}, {"12345", control.Waiting, "5\n>>>"},
			{"exit()", control.Done, ""},
		} {
			if output := a.is(a.enter(step.line), step.status).Output; !strings.HasSuffix(output, step.ending) {
				d.Fatalf("%q gave %q", step.line, output)
			}
		}

		a.is(a.run("seq 500 >numbers; less numbers", patiently), control.Waiting)
		for range 2 { // the second changes nothing
			contains(d.T, a.is(a.send(args{"text": "G", "wait_seconds": 30}), control.Waiting).Output, "500\n(END)")
		}
	})
}
