//go:build unix

package iterm

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"termpilot/scripts"
	"termpilot/terminal"
)

var everyScript = []scripts.Script{scripts.List, scripts.Read, scripts.Probe, scripts.Ping, scripts.Cookie, scripts.Write, scripts.Open,
	scripts.Close}

func byScript(run Runner) *Backend { return New(Options{Run: run}) }

// replying answers every script with fields.
func replying(fields ...string) Runner {
	return func(_ context.Context, p Program) (string, error) {
		return strings.Join(append(fields, "\n"), p.Args[0]), nil
	}
}

func TestRead(t *testing.T) {
	b := byScript(replying("AB-12", "77", "2", "3", "/dev/ttys001", "odd\x1f\nname", "10", "4", "0", "", "1", "1",
		"old \n0123456789wrapped \n$  \n \n", "1"))
	text, err := b.Read(t.Context(), "iterm-ab-12", terminal.Span{})
	info := text.Info
	if err != nil || info.ID != "iterm-ab-12" || info.Name != "odd\x1f\nname" || info.WindowIndex != 2 || info.TabIndex != 3 ||
		!slices.Equal(text.Lines, []string{"old", "0123456789wrapped", "$"}) || text.ScreenTop != 1 {
		t.Errorf("got %+v, %v", text, err)
	}
	if _, err := byScript(replying("AB-12", "77")).List(t.Context()); err == nil {
		t.Error("a reply that was cut short was accepted")
	}
	if _, err := byScript(replying()).Read(t.Context(), "iterm-ab-12", terminal.Span{}); !errors.Is(err, terminal.ErrGone) {
		t.Errorf("a vanished session gave %v", err)
	}
}

func TestErrors(t *testing.T) {
	for stderr, want := range map[string]string{
		"0:9: execution error: Nicht berechtigt (x) (-1743)\n": "Automation",
		"0:9: syntax error: tell application SECRET (-2741)":   "list script did not compile (-2741)",
		"0:9: execution error: no application (-1728)":         "not installed",
		"0:9: execution error: not running (9001)":             "not running",
		"0:9: execution error: SECRET (-10000)":                "list step failed: AppleScript error -10000",
	} {
		_, err := byScript(func(context.Context, Program) (string, error) {
			return "", parseFailure(stderr, errors.New("exit status 1"))
		}).List(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q gave %v, want %q", stderr, err, want)
		}
	}
}

func TestListOutlastsClosingWindows(t *testing.T) {
	for closing, want := range map[int]error{8: nil, 1000: errMoved} {
		_, err := byScript(func(context.Context, Program) (string, error) {
			if closing--; closing >= 0 {
				return "", &ScriptError{Number: scripts.Moved}
			}
			return "", nil
		}).List(t.Context())
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestWriteIsNeverRetried(t *testing.T) {
	for _, number := range []int{timedOut, scripts.Moved, quitMidCall} {
		var writes []string
		b := byScript(func(_ context.Context, p Program) (string, error) {
			if p.Source != scripts.Write.Source {
				return "", nil
			}
			writes = append(writes, p.Env[0])
			return "", &ScriptError{Number: number}
		})
		if err := b.Send(t.Context(), "iterm-a", terminal.Input{Data: `-"\`}); err == nil || !slices.Equal(writes, []string{`TERMPILOT_KEYS_1=-"\`}) {
			t.Errorf("error %d: %v after writes %q", number, err, writes)
		}
	}
}

// A mac answers scripts as macOS does while its permission dialog may be open, or iTerm2 may be hung.
type mac struct {
	allow                     chan struct{}
	hung                      atomic.Bool
	stranded, killed, written atomic.Int32
}

func (m *mac) run(ctx context.Context, p Program) (string, error) {
	if limit, _ := time.ParseDuration(p.Args[1] + "s"); m.hung.Load() {
		time.Sleep(limit)
		return "", &ScriptError{Number: timedOut}
	}
	if p.Source == scripts.Ping.Source {
		return "", nil
	}
	select {
	case <-m.allow:
	default:
		m.stranded.Add(1)
	}
	select {
	case <-m.allow:
		if p.Source == scripts.Write.Source {
			m.written.Add(1)
		}
		return "", nil
	case <-ctx.Done():
		m.killed.Add(1)
		return "", ctx.Err()
	}
}

// processes returns backends that share only a directory.
func (m *mac) processes(t *testing.T, n int) (all []*Backend) {
	dir := t.TempDir() + "/iterm"
	for range n {
		all = append(all, New(Options{Run: m.run, Dir: dir}))
	}
	return all
}

func typeX(t *testing.T, b *Backend) (took time.Duration, err error) {
	began := time.Now()
	err = b.Send(t.Context(), "iterm-a", terminal.Input{Data: "x"})
	return time.Since(began), err
}

func TestOnlyOneScriptWaitsForPermission(t *testing.T) {
	for name, wasAllowed := range map[string]bool{"never asked": false, "reset since": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &mac{allow: make(chan struct{})}
				all := m.processes(t, 3)
				all[0].scripts.permitted.Store(wasAllowed)
				all[2].scripts.permitted.Store(true)
				if _, err := all[0].List(t.Context()); !errors.Is(err, ErrAwaitingPermission) {
					t.Fatalf("the first call gave %v", err)
				}
				time.Sleep(90 * time.Second)
				for _, b := range all {
					took, err := typeX(t, b)
					if !errors.Is(err, ErrAwaitingPermission) || !errors.Is(err, terminal.ErrUnsent) || took > time.Second {
						t.Fatalf("got %v after %v", err, took)
					}
				}
				if m.stranded.Load() != 1 || m.killed.Load() != 0 {
					t.Fatalf("%d stranded, %d killed", m.stranded.Load(), m.killed.Load())
				}
				close(m.allow)
				synctest.Wait()
				if _, err := typeX(t, all[1]); err != nil || m.written.Load() != 1 {
					t.Errorf("once allowed: %v, %d written", err, m.written.Load())
				}
			})
		})
	}
}

func TestCallsThatStartTogetherWaitForOnePermission(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &mac{allow: make(chan struct{})}
		var calls sync.WaitGroup
		for _, b := range m.processes(t, 4) {
			calls.Go(func() {
				if _, err := typeX(t, b); err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(eventLimit / 2)
		close(m.allow)
		if calls.Wait(); m.stranded.Load() != 1 || m.written.Load() != 4 {
			t.Errorf("%d stranded, %d written", m.stranded.Load(), m.written.Load())
		}
	})
}

func TestHangIsNotTakenForThePermissionDialog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &mac{allow: make(chan struct{})}
		close(m.allow)
		m.hung.Store(true)
		all := m.processes(t, 2)
		if _, err := typeX(t, all[0]); !errors.Is(err, terminal.ErrUnsent) || !strings.HasPrefix(err.Error(), "iTerm2 is not responding") {
			t.Errorf("got %v", err)
		}
		m.hung.Store(false)
		if _, err := typeX(t, all[1]); err != nil {
			t.Errorf("once it responds again: %v", err)
		}
		time.Sleep(promptLimit)
	})
}

func TestTextThatIsTooLongIsLeftAloneForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked []string
		options := Options{Dir: t.TempDir(), Run: func(ctx context.Context, p Program) (string, error) {
			if asked = append(asked, p.Args[3]); p.Args[3] == "text" {
				return "", errTooLong
			}
			return replying("A", "7", "1", "1", "/dev/ttys001", "name", "80", "24", "", "", "1", "0", "", "1")(ctx, p)
		}}
		for range 3 { // each time in a new process
			text, err := New(options).Read(t.Context(), "iterm-a", terminal.Span{})
			if err != nil || text.Unreadable == "" || text.Info.TTY != "/dev/ttys001" {
				t.Fatalf("got %+v, %v", text, err)
			}
			time.Sleep(tooLongFor * 2 / 3)
		}
		if want := []string{"text", "", "", "text", ""}; !slices.Equal(asked, want) {
			t.Errorf("asked for %q, want %q", asked, want)
		}
	})
}

func TestScriptsAreASCII(t *testing.T) {
	for _, script := range everyScript {
		if strings.ContainsFunc(script.Source, func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("%s would depend on the system's encoding", script.Name)
		}
	}
}

func TestScriptsCompile(t *testing.T) {
	if _, err := exec.LookPath("osacompile"); err != nil || os.Getenv("TERMPILOT_OSASCRIPT") == "" {
		t.Skip("this needs a Mac with iTerm2, and TERMPILOT_OSASCRIPT set")
	}
	for _, script := range everyScript {
		cmd := exec.Command("osacompile", "-o", filepath.Join(t.TempDir(), "script.scpt"))
		cmd.Stdin = strings.NewReader(script.Source)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", script.Name, err, out)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add("A|7|1|1|/dev/ttys001|name|80|24|0||1|1|text \n|2|\n")
	f.Add("A|7|1|1|||-5|99999999999|1|x|0|1|\xff||")
	f.Fuzz(func(t *testing.T, reply string) {
		texts, _ := byScript(func(_ context.Context, p Program) (string, error) {
			return strings.ReplaceAll(reply, "|", p.Args[0]), nil
		}).ReadBatch(t.Context(), nil)
		for _, text := range texts {
			if text.ScreenTop < 0 || text.ScreenTop > text.End || text.End != int64(len(text.Lines)) {
				t.Errorf("got %+v", text)
			}
		}
		if parseFailure(reply, errors.New("failed")) == nil {
			t.Error("a failure was lost")
		}
	})
}
