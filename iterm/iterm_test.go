package iterm

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"termpilot/scripts"
	"termpilot/terminal"
)

var everyScript = []scripts.Script{scripts.List, scripts.Read, scripts.Probe, scripts.Write, scripts.Open, scripts.Close}

// replying answers every script with fields.
func replying(fields ...string) Runner {
	return func(_ context.Context, _ string, args []string) (string, error) {
		return strings.Join(append(fields, "\n"), args[0]), nil
	}
}

func TestRead(t *testing.T) {
	b := New(replying("AB-12", "77", "2", "3", "/dev/ttys001", "odd\x1f\nname", "10", "4", "0", "", "old \n0123456789wrapped \n$  \n \n"))
	text, err := b.Read(t.Context(), "iterm-ab-12", terminal.Span{})
	info := text.Info
	if err != nil || info.ID != "iterm-ab-12" || info.Name != "odd\x1f\nname" || info.WindowIndex != 2 || info.TabIndex != 3 ||
		!slices.Equal(text.Lines, []string{"old", "0123456789wrapped", "$"}) || text.ScreenTop != 1 {
		t.Errorf("got %+v, %v", text, err)
	}
	if _, err := New(replying("AB-12", "77")).List(t.Context()); err == nil {
		t.Error("a reply that was cut short was accepted")
	}
	if _, err := New(replying()).Read(t.Context(), "iterm-ab-12", terminal.Span{}); !errors.Is(err, terminal.ErrGone) {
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
		_, err := New(func(context.Context, string, []string) (string, error) {
			return "", parseFailure(stderr, errors.New("exit status 1"))
		}).List(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q gave %v, want %q", stderr, err, want)
		}
	}
}

func TestWriteIsNeverRetried(t *testing.T) {
	for _, number := range []int{timedOut, scripts.Moved, quitMidCall} {
		var writes []string
		b := New(func(_ context.Context, source string, args []string) (string, error) {
			if source != scripts.Write.Source {
				return "", nil
			}
			writes = append(writes, args[len(args)-1])
			return "", &ScriptError{Number: number}
		})
		if err := b.Send(t.Context(), "iterm-a", terminal.Input{Data: `-"\`}); err == nil || !slices.Equal(writes, []string{`-"\`}) {
			t.Errorf("error %d: %v after writes %q", number, err, writes)
		}
	}
}

func TestPermissionPromptIsOutwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		allow := make(chan struct{})
		var alive, killed, written atomic.Int32
		b := New(func(ctx context.Context, source string, args []string) (string, error) {
			alive.Add(1)
			defer alive.Add(-1)
			if source == scripts.Write.Source {
				written.Add(1)
			}
			limit, _ := time.ParseDuration(args[1] + "s")
			select {
			case <-allow:
				return "", nil
			case <-time.After(limit):
				return "", &ScriptError{Number: timedOut}
			case <-ctx.Done():
				killed.Add(1)
				return "", ctx.Err()
			}
		})
		for range 3 {
			began := time.Now()
			if err := b.Send(t.Context(), "iterm-a", terminal.Input{Data: "x"}); !errors.Is(err, ErrAwaitingPermission) || time.Since(began) > eventLimit {
				t.Fatalf("got %v after %v", err, time.Since(began))
			}
		}
		time.Sleep(90 * time.Second)
		if alive.Load() != 1 || killed.Load() != 0 || written.Load() != 0 {
			t.Fatalf("%d alive, %d killed, %d written", alive.Load(), killed.Load(), written.Load())
		}
		close(allow)
		synctest.Wait()
		if err := b.Send(t.Context(), "iterm-a", terminal.Input{Data: "x"}); err != nil || written.Load() != 1 {
			t.Errorf("once allowed: %v, %d written", err, written.Load())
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
	f.Add("A|7|1|1|/dev/ttys001|name|80|24|0||text \n|\n")
	f.Add("A|7|1|1|||-5|99999999999|1|x|\xff|")
	f.Fuzz(func(t *testing.T, reply string) {
		texts, _ := New(func(_ context.Context, _ string, args []string) (string, error) {
			return strings.ReplaceAll(reply, "|", args[0]), nil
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
