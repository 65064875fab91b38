package rig

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// passVariable names the pass to run. A pass is a run of some of the end-to-end tests under other
// conditions, such as a newer tmux. If the variable is not set, every test runs.
const passVariable = "TERMPILOT_TEST_PASS"

// A Tag puts a test in a pass, or takes it out of one. See [Passes].
type Tag int

// The tags.
const (
	MacOSEvidence Tag = iota + 1 // for a test that depends on what is known of a process, such as those of waiting and stopping
	Tmux36                       // for one that depends on how tmux captures, pipes or pastes
	Fish4                        // for one of something that fish 4 does differently
	RealITerm                    // for one that is safe to run against a real iTerm2, and needs no other program
	NoRace                       // for one that is slow, or that tests a hook's script and runs no Go code that other tests do not
	NoMac                        // for one that needs code-server or Debian's packages of shell plugins
)

type pass struct {
	// only is the tag of the pass's tests. If it is not set, the pass has every test that lacks the tag except.
	only, except Tag
	needs        version
	env          map[string]string
	leavesOut    []combination
}

// A version is what a program on PATH must print when it is given a flag.
type version struct{ program, flag, prints string }

// A combination is a backend with a shell. An empty field matches any.
type combination struct{ backend, shell string }

var passes = map[string]pass{
	"macos-evidence": {
		only: MacOSEvidence,
		env:  map[string]string{"TERMPILOT_EVIDENCE": "macos"},
		leavesOut: []combination{
			// Evidence about a process depends little on the shell or on how iTerm2 is reached, and the simulator is slow.
			{shell: "old-bash"}, {shell: "fish"}, {backend: "iterm-api"}, {backend: "tab-sim"}, {"iterm", "bash"}, {"tmux", "bash"},
			// PowerShell and nushell are slow to start, so two backends are enough for them.
			{"iterm", "pwsh"}, {"iterm", "nu"}, {"iterm-fake", "pwsh"}, {"iterm-fake", "nu"},
		},
	},
	"tmux-3.6": {
		only:  Tmux36,
		needs: version{"tmux", "-V", "tmux 3.6"},
		env:   map[string]string{"TERMPILOT_OSASCRIPT": ""}, // the simulator is built on tmux, and misreads this version's rows
		leavesOut: []combination{
			// These do not use tmux.
			{backend: "pty"}, {backend: "iterm"}, {backend: "iterm-api"}, {backend: "iterm-fake"}, {backend: "tab-fake"},
			{shell: "old-bash"}, {shell: "dash"}, // tmux treats them as it does the other shells
		},
	},
	"fish-4": {only: Fish4, needs: version{"fish", "--version", "version 4."}},
	"race": {
		except: NoRace,
		env:    map[string]string{"TERMPILOT_OSASCRIPT": ""}, // the simulator is slow, and the fake iTerm2 runs the same Go code
		leavesOut: []combination{
			{shell: "old-bash"}, {shell: "fish"}, {shell: "dash"}, {shell: "pwsh"}, {shell: "nu"}, // more shells run the same Go code again
			{"tmux", "bash"}, {"tmux", "zsh"}, // tmux has its own tests, and the conformance suite
		},
	},
	"mac":        {except: NoMac},
	"real-iterm": {only: RealITerm},
}

var (
	joined    sync.Map     // has the name of each test with the tag that the pass asks for
	sandboxes atomic.Int64 // how many were made by tests that were not skipped
)

// currentPass returns the zero pass, which has every test, if none is named.
// It reads the variable each time, because go test's cache notices only what is read while tests run.
func currentPass() (pass, error) {
	name := os.Getenv(passVariable)
	p, ok := passes[name]
	if !ok && name != "" {
		known := strings.Join(slices.Sorted(maps.Keys(passes)), ", ")
		return p, fmt.Errorf("%s: unknown pass %q; the passes are %s", passVariable, name, known)
	}
	return p, nil
}

func mustKnowPass(t T) pass {
	t.Helper()
	p, err := currentPass()
	Must(t, err)
	return p
}

// Passes says which passes a test and its subtests belong to. It must be the test's first line.
// A test that does not call it runs in "race" and "mac", and when no pass is named.
// One that makes no sandbox should call it even with no tags, or it runs in every pass.
func Passes(t testing.TB, tags ...Tag) {
	t.Helper()
	p := mustKnowPass(t)
	if slices.Contains(tags, p.except) {
		skipOutsidePass(t)
	}
	if slices.Contains(tags, p.only) {
		joined.Store(t.Name(), true)
	}
	skipUnlessJoined(t)
}

// SkipIfLeftOut skips one case of a test that repeats on several backends, if the pass leaves out that backend or shell.
// shell is "" if the test does not repeat with several shells.
func SkipIfLeftOut(t T, backend, shell string) {
	t.Helper()
	for _, c := range mustKnowPass(t).leavesOut {
		if (c.backend == "" || c.backend == backend) && (c.shell == "" || c.shell == shell) {
			skipOutsidePass(t)
		}
	}
}

// skipUnlessJoined skips a test that lacks the tag that the pass asks for. Most
// tests do not call [Passes], so this is also called when one asks for a sandbox or lacks a program.
func skipUnlessJoined(t T) {
	t.Helper()
	test, isTest := t.(testing.TB)
	if !isTest || mustKnowPass(t).only == 0 {
		return
	}
	name, _, _ := strings.Cut(test.Name(), "/")
	if _, ok := joined.Load(name); !ok {
		skipOutsidePass(t)
	}
}

func skipOutsidePass(t T) {
	t.Helper()
	t.Skipf("not in the pass %s", os.Getenv(passVariable))
}

// countSandbox lets [Main] tell whether any test has run. A test whose subtests have all been skipped does not count.
func countSandbox(t T) {
	if test, isTest := t.(testing.TB); isTest {
		t.Cleanup(func() {
			if !test.Skipped() {
				sandboxes.Add(1)
			}
		})
	}
}

// Main runs a package's tests, and returns the status to exit with. An unknown pass fails, and so does one in which no test ran.
func Main(m interface{ Run() int }) int {
	defer RemoveBinary()
	if err := preparePass(); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		return 1
	}
	status := m.Run()
	if name := os.Getenv(passVariable); name != "" && status == 0 && sandboxes.Load() == 0 {
		fmt.Fprintf(os.Stderr, "FAIL: no test ran in the pass %s\n", name)
		return 1
	}
	return status
}

// preparePass checks the version that the pass needs, and sets its variables.
func preparePass() error {
	p, err := currentPass()
	if err != nil {
		return err
	}
	if v := p.needs; v.program != "" {
		out, _ := exec.Command(v.program, v.flag).Output() // a missing program prints nothing
		if !strings.Contains(string(out), v.prints) {
			return fmt.Errorf("this pass needs %s %s to print %q, not %q", v.program, v.flag, v.prints, out)
		}
	}
	for name, value := range p.env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
