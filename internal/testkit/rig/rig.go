// Package rig sets up scratch surroundings in which tests and the benchmark drive the real binary.
package rig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// T is the part of [testing.TB] that a rig needs.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Patience is how long anything that should happen may take, on a busy machine.
const Patience = 45 * time.Second

// Need returns the path of a program. Without it the test is skipped, or in CI fails.
func Need(t T, program string) string {
	t.Helper()
	for _, dir := range []string{"", "/usr/sbin/"} {
		if path, err := exec.LookPath(dir + program); err == nil {
			return path
		}
	}
	if runtime.GOOS == "windows" && program != "pwsh" {
		t.Skipf("termpilot does not use %s on Windows", program)
	}
	Lacking(t, program+" is not installed")
	return ""
}

// OnlyMacOSEvidence reports whether the binary cannot see what a process waits for, as on macOS.
func OnlyMacOSEvidence() bool {
	return runtime.GOOS == "darwin" || os.Getenv("TERMPILOT_EVIDENCE") == "macos"
}

// Lacking skips the test for a reason, or in CI fails it.
func Lacking(t T, reason string) {
	t.Helper()
	skipUnlessJoined(t)
	if os.Getenv("CI") != "" {
		t.Fatalf("%s", reason)
	}
	t.Skipf("%s", reason)
}

// Eventually waits for check to return "", and fails with what it last returned instead.
func Eventually(t T, check func() (problem string)) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(10*time.Millisecond + time.Since(start)/16) {
		problem := check()
		if problem == "" {
			return
		}
		if time.Since(start) > Patience {
			t.Fatalf("gave up waiting: %s", problem)
		}
	}
}

// Unless returns "" if ok, and otherwise the formatted problem.
func Unless(ok bool, format string, args ...any) string {
	if ok {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// Hold returns a prefix that holds a shell command back until release has seen it in
// the terminal's text. An editor that follows commands loses what a quick one prints.
func Hold(t T, text func() string) (prefix string, release func()) {
	dir, err := os.MkdirTemp(ShortTempDir, "tp") // short, so that it is not wrapped
	Must(t, err)
	t.Cleanup(func() { _ = os.Remove(dir) }) // unless release has
	return "while [ -d " + dir + " ]; do sleep 0.02; done; ", func() {
		t.Helper()
		Eventually(t, func() string {
			shown := text()
			return Unless(strings.Contains(shown, dir), "the held command does not show:\n%s", shown)
		})
		Must(t, os.Remove(dir))
	}
}

// Must fails on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

var (
	buildDir string
	build    = sync.OnceValues(func() (path string, err error) {
		if built := os.Getenv("TERMPILOT_TEST_BINARY"); built != "" { // under Wine, there is no Go to build it
			return built, nil
		}
		if buildDir, err = os.MkdirTemp("", "termpilot-build"); err != nil {
			return "", err
		}
		path = filepath.Join(buildDir, binaryName)
		cmd := exec.Command("go", slices.Concat([]string{"build", "-o", path}, buildFlags, []string{"termpilot"})...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("go build: %w\n%s", err, out)
		}
		return path, nil
	})
)

// RemoveBinary deletes the binary that sandboxes share. Call it once all are done.
func RemoveBinary() { _ = os.RemoveAll(buildDir) }

// A Sandbox is a scratch home, with an environment that leads nowhere else.
type Sandbox struct {
	T      T
	Binary string
	Root   string // holds the rest
	Home   string // HOME
	State  string // TERMPILOT_HOME
	Env    []string
}

// New returns a sandbox. Whatever is started in it is ended with the test.
func New(t T) *Sandbox {
	t.Helper()
	skipUnlessJoined(t)
	countSandbox(t)
	binary, err := build()
	Must(t, err)
	root, err := os.MkdirTemp(ShortTempDir, "tp")
	Must(t, err)
	root, err = filepath.EvalSymlinks(root)
	Must(t, err)
	s := &Sandbox{T: t, Binary: binary, Root: root, Home: filepath.Join(root, "home"), State: filepath.Join(root, "state")}
	s.Env = []string{
		"TERMPILOT_HOME=" + s.State, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
	}
	Must(t, errors.Join(os.Mkdir(s.Home, 0o700), os.Mkdir(root+"/tmp", 0o700)))
	s.furnish()
	t.Cleanup(s.tearDown)
	return s
}

// Set sets a variable for all that is started from now on. An empty value unsets it.
func (s *Sandbox) Set(name, value string) {
	s.Env = slices.DeleteFunc(slices.Clone(s.Env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	if value != "" {
		s.Env = append(s.Env, name+"="+value)
	}
}

// Write writes a file, relative to the home unless its path is absolute, and returns its path.
func (s *Sandbox) Write(path, content string) string {
	s.T.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Home, path)
	}
	Must(s.T, os.MkdirAll(filepath.Dir(path), 0o700))
	// A child forked meanwhile would share the descriptor, and Linux runs no file that is open for writing.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Must(s.T, os.WriteFile(path, []byte(content), 0o700))
	return path
}

// Read returns a file, relative to the home unless its path is absolute, or "" if there is none.
func (s *Sandbox) Read(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Home, path)
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

// Configure replaces the settings.
func (s *Sandbox) Configure(toml string) {
	Must(s.T, os.Rename(s.Write(s.State+"/next.toml", toml), s.State+"/config.toml"))
}

// Command returns a command that will run in the sandbox.
func (s *Sandbox) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Dir = s.Env, s.Home
	return cmd
}

// Exec runs a program that must succeed, and returns its output.
func (s *Sandbox) Exec(program string, args ...string) string {
	s.T.Helper()
	stdout, stderr, status := s.try(program, args...)
	if status != 0 {
		s.T.Fatalf("%s %q: status %d\n%s%s", program, args, status, stdout, stderr)
	}
	return strings.TrimSuffix(stdout, "\n")
}

// CLI runs termpilot.
func (s *Sandbox) CLI(args ...string) (stdout, stderr string, status int) {
	return s.try(s.Binary, args...)
}

func (s *Sandbox) try(program string, args ...string) (stdout, stderr string, status int) {
	var out, complaint bytes.Buffer
	cmd := s.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &out, &complaint
	if err := cmd.Run(); cmd.ProcessState == nil {
		return "", err.Error(), -1
	}
	return out.String(), complaint.String(), cmd.ProcessState.ExitCode()
}

// Tmux runs a command on the sandbox's default tmux server, which stands for the person's.
func (s *Sandbox) Tmux(args ...string) string {
	s.T.Helper()
	return s.Exec(Need(s.T, "tmux"), append([]string{"-u", "-f", os.DevNull}, args...)...)
}

func (s *Sandbox) tearDown() {
	s.CLI("host", "stop")
	s.stopOtherServers()
	// Shells write their histories as they go.
	Eventually(s.T, func() string { return Unless(os.RemoveAll(s.Root) == nil, "%s cannot be removed", s.Root) })
}
