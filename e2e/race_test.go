//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

var rounds = flag.Int("rounds", 60, "how many commands each race test tries, in each shell on each backend")

// personsCode is the exit code of the person's commands in a race, and of none of the agent's.
const personsCode = 99

// inRace runs test in each shell that can be asked. There, "note WORD CODE" prints the word, adds it to ~/log, and ends with the code.
func inRace(t *testing.T, backends []string, test func(a *term)) {
	t.Parallel()
	for _, backend := range backends {
		for _, shell := range []string{"bash", "zsh", "fish", "pwsh", "nu"} {
			runCase(t, backend, shell, func(t *testing.T) {
				d := newDesk(t, backend, shell)
				d.needsKey()
				a := d.theirs()
				define := a.either(`note() { echo $1; echo "$*" >>~/log; return $2; }`, `function note; echo $argv[1]; echo $argv >>~/log; return $argv[2]; end`)
				if slices.Contains(otherDialects, shell) { // their functions have no exit code
					define = d.pick("Set-Alias note ", "alias note = ^") + d.Write("note", "#!/bin/sh\necho $1; echo \"$*\" >>~/log; exit $2\n")
				}
				a.runs(define, "", 0)
				test(a)
			})
		}
	}
}

// dither lets a random time pass, of up to most. Here the pause is the input, and nothing is hoped of it.
func dither(random *rand.Rand, most time.Duration) {
	time.Sleep(time.Duration(random.Int64N(int64(most))))
}

func TestPersonTypesAtRandomMoments(t *testing.T) {
	inRace(t, []string{"pty", "tmux"}, func(a *term) {
		var (
			finished atomic.Bool
			person   sync.WaitGroup
			typed    []string
			ran      atomic.Int32
		)
		defer person.Wait()
		defer finished.Store(true)
		pace := map[string]time.Duration{"pty": 4 * time.Millisecond, "tmux": 15 * time.Millisecond}[a.backend]
		// PowerShell and nushell lose keys that are typed during a command, with or without termpilot.
		losesKeys := slices.Contains(otherDialects, a.shell)
		person.Go(func() {
			random := rand.New(rand.NewPCG(1, 2))
			for n := 0; !finished.Load(); n++ {
				line := fmt.Sprintf("note person%d %d", n, personsCode)
				for rest := line + "\r"; rest != ""; dither(random, pace) {
					some := 1 + random.IntN(len(rest))
					a.press(rest[:some])
					rest = rest[some:]
				}
				typed = append(typed, strings.TrimPrefix(line, "note "))
				dither(random, 4*pace)
				if n%10 == 9 { // or on a slow machine the agent would never get a turn
					for before, entered := ran.Load(), time.Now(); ran.Load() == before && !finished.Load(); dither(random, pace) {
						if losesKeys && time.Since(entered) > time.Second { // the last line may be at the prompt still, without its Enter
							a.press("\r")
							entered = time.Now()
						}
					}
				}
			}
		})

		random := rand.New(rand.NewPCG(3, 4))
		var accepted []string
		for round, start := 0, time.Now(); round < *rounds || len(accepted) == 0; round++ {
			dither(random, 2*pace)
			word, code := fmt.Sprint("agent", round), 1+round%90
			r := a.Call("run_command", a.with(args{"command": fmt.Sprint("note ", word, " ", code)}))
			if r.IsError && round >= *rounds && time.Since(start) > rig.Patience {
				a.Fatalf("every command was refused, the last with: %s\n%s", r.Text(), a.read().Text)
			}
			if r.IsError {
				continue
			}
			// What the person types during a command is echoed in its output.
			if p := rig.Structured[control.Progress](a.T, r); exitCode(p) != code || !strings.Contains(p.Output, word) || p.By != "" {
				a.Fatalf("%s gave %+v\n%s", word, p, a.read().Text)
			}
			accepted = append(accepted, fmt.Sprint(word, " ", code))
			ran.Add(1)
		}
		finished.Store(true)
		person.Wait()

		// Each line ran whole and once, and nothing ran that was refused.
		rig.Eventually(a.T, func() string {
			log := strings.Split(strings.TrimSpace(a.Read("log")), "\n")
			theirs := slices.DeleteFunc(slices.Clone(log), func(line string) bool { return !strings.HasPrefix(line, "person") })
			ours := slices.DeleteFunc(log, func(line string) bool { return strings.HasPrefix(line, "person") && !strings.Contains(line, "agent") })
			if losesKeys {
				ours = slices.DeleteFunc(ours, func(line string) bool { return !strings.Contains(line, "agent") })
				return rig.Unless(slices.Equal(ours, accepted), "the agent's lines differ at %s", firstDifference(ours, accepted))
			}
			return rig.Unless(slices.Equal(theirs, typed) && slices.Equal(ours, accepted), "the person's lines differ at %s, and the agent's at %s",
				firstDifference(theirs, typed), firstDifference(ours, accepted))
		})
		a.Logf("%d of %d commands were accepted, between %d of the person's", len(accepted), *rounds, len(typed))
	})
}

func firstDifference(got, want []string) string {
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			return fmt.Sprintf("%q, where %q was expected", got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
	return "no place"
}

func TestPersonPressesCtrlCAtTheVeryInstant(t *testing.T) {
	inRace(t, []string{"pty"}, func(a *term) {
		random, outcomes := rand.New(rand.NewPCG(5, 6)), map[string]int{}
		for round := range *rounds / 4 {
			word, code := fmt.Sprint("agent", round), 1+round%90
			pending := a.BeginCall("run_command", a.with(args{"command": fmt.Sprint("note ", word, " ", code)}))
			dither(random, 4*time.Millisecond)
			a.press("\x03")
			r := pending.Result()

			// The person's next command leaves a code that the next round must not be given. The shell may drop its first keys.
			// If Ctrl-C has discarded the terminal's answer to a query, fish 4 goes on only after ten seconds without a key.
			theirs := fmt.Sprint("person", round, " ", personsCode)
			pressed, pause := time.Time{}, time.Second/2
			rig.Eventually(a.T, func() string {
				if time.Since(pressed) > pause {
					pressed, pause = time.Now(), 2*pause
					a.press("\x15note " + theirs + "\r")
				}
				return rig.Unless(strings.Contains(a.Read("log"), theirs), "the person's command has not run:\n%s", a.read(args{"lines": 20}).Text)
			})
			ran, outcome := strings.Contains(a.Read("log"), fmt.Sprint(word, " ", code)), "refused"
			if !r.IsError {
				p := rig.Structured[control.Progress](a.T, r)
				outcome = fmt.Sprint(p.Status, " ", p.Note)
				// nushell's code is 1 if Ctrl-C reaches it before it has handed the terminal to the program.
				isNushellsOwn := a.shell == "nu" && exitCode(p) == 1 && strings.Contains(p.Output, "Operation interrupted")
				if got := exitCode(p); got == 130 || isNushellsOwn {
					outcome = "interrupted"
				} else if got != -1 && (got != code || !ran) || got == -1 && p.Status != control.Unknown {
					a.Fatalf("%s gave %d, %+v\n%s", word, got, p, a.read(args{"lines": 20}).Text)
				}
			}
			if ran && (r.IsError || strings.Contains(outcome, "never ran")) {
				a.Fatalf("%s ran, but its caller was told: %s\n%s", word, r.Text(), a.read(args{"lines": 20}).Text)
			}
			outcomes[outcome]++
			// Before its prompt PowerShell asks where the cursor is, and with or without termpilot it hangs if Ctrl-C discards the answer.
			if a.shell == "pwsh" {
				a.await(terminal.Idle)
			}
		}
		a.Logf("%v", outcomes)
	})
}
