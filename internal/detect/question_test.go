package detect

import (
	"testing"
	"time"
)

func TestWaitPastKnownQuestion(t *testing.T) {
	knowing := func(line string) Question {
		return Question{IsKnown: true, End: 2, Prompts: []uint32{PromptHash(line)}}
	}
	matches := at(2*time.Second, func(s *scene) { s.answers.Pattern = Found })
	passes, wakes := []Rule{"caller-knows-of-question"}, Abilities{Wakes: true}

	check(t, map[string]scene{
		"a timer prints after the REPL's prompt is back": {
			cause: SentToCommand, command: running, process: repl, screen: shows("~$ python\n>>> start()\n>>>"), abilities: wakes,
			known: knowing(">>>"), pattern: true, later: matches,
			want: PatternFound, rule: "pattern-matched", passes: passes, after: 2 * time.Second,
		},
		"a build has a thread that reads the keyboard": {
			cause: WatchesCommand, command: running, process: readsLine, screen: building, abilities: wakes,
			known: Question{IsKnown: true}, quiet: time.Second,
			want: Quiet, rule: "no-output-for-long", passes: passes, after: time.Second,
		},
		"the pattern never comes": {
			cause: WatchesCommand, command: running, process: repl, screen: shows("~$ python\n>>>"), abilities: wakes,
			known: knowing(">>>"), pattern: true, limit: 3 * time.Second,
			want: WantsKeys, rule: "has-long-read-keys", passes: passes, after: 3 * time.Second,
		},
		"the caller has not been told": {
			cause: WatchesCommand, command: running, process: readsLine, screen: building, abilities: wakes, pattern: true,
			want: WantsKeys, rule: "reads-keys", after: StableFor,
		},
		"a new question": {
			cause: SentToCommand, command: running, process: readsLine, screen: shows("~$ setup\nName: al\nAge:"), abilities: wakes,
			known: knowing("Name:"), pattern: true,
			want: WantsKeys, rule: "reads-keys", after: StableFor,
		},
		"the same question, of the next file": {
			cause: SentToCommand, command: running, process: readsLine, screen: shows("~$ rm -i *\nRemove? y\nRemove?"), abilities: wakes,
			known: knowing("Remove?"), pattern: true,
			want: WantsKeys, rule: "reads-keys", after: StableFor,
		},
	})
}

func TestWaitForSlowScreen(t *testing.T) {
	behind := shows("~$ seq 3000\n538")
	behind.Text.Behind = true
	passes, wakes := []Rule{"slow-screen-may-have-end", "screen-is-behind"}, Abilities{Wakes: true}

	check(t, map[string]scene{
		"it catches up": {
			cause: WatchesCommand, command: finished, process: atPrompt, screen: behind, abilities: wakes, later: at(2*time.Second, finishes),
			want: Finished, rule: "end-reported", passes: passes, after: 2 * time.Second,
		},
		"it does not": {
			cause: WatchesCommand, command: finished, process: atPrompt, screen: behind, abilities: wakes, limit: time.Second,
			want: StillRunning, rule: "time-up-before-screen", passes: passes, after: time.Second,
		},
		"it is behind only with what came later": {
			cause: WatchesCommand, command: finished, process: atPrompt, screen: behind, abilities: wakes, answers: Answers{EndShown: true},
			want: Finished, rule: "end-reported",
		},
	})
}

func TestWaitForThePersonsCommand(t *testing.T) {
	check(t, map[string]scene{
		"they start the next at once": {
			cause: WatchesTerminal, process: compiler, screen: building,
			later: at(time.Second, func(s *scene) { s.awaited = Awaited{IsOver: true, HasSuccessor: true} }),
			want:  PromptReturned, rule: "later-command-has-begun", after: time.Second,
		},
		"an agent's is seen to be followed before its report is read": {
			command: running, process: compiler, screen: building, awaited: Awaited{IsOver: true, HasSuccessor: true}, later: at(ms, finishes),
			want: Finished, rule: "end-reported",
		},
		"it ends without printing the pattern": {
			cause: WatchesTerminal, process: atPrompt, screen: shows("~$ make\n~$"), pattern: true, awaited: Awaited{IsOver: true},
			want: PromptReturned, rule: "idle-without-command", after: PromptStableFor,
		},
	})
}
