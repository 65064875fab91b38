package detect

import (
	"testing"
	"time"

	"termpilot/terminal"
)

func TestAnswers(t *testing.T) {
	var (
		asleep, awake = Answers{Rest: Rest{Threads: 2, IsAsleep: true}}, Answers{Rest: Rest{Threads: 2}}
		stream, tmux  = Abilities{Wakes: true, Immediate: true}, Abilities{Immediate: true}

		python   = onMac(repl)
		line     = Sent{Kind: OneLine, Process: python, Screen: shows(">>>")}
		answered = shows(">>> 6*7\n42\n>>>")
		key      = Sent{Kind: OnlyKeys, Process: python, Screen: fullScreen("one\ntwo")}
		scrolled = fullScreen("two\nthree")
		midFrame = fullScreen("two")
		unread   = python

		awaiting, overtaken = shows(">>> await x"), shows(">>> later()\n>>> late")
	)
	overtaken.Text.Look = &terminal.Look{Caret: terminal.Piece{Line: 2}}
	awaiting.Text.Look = &terminal.Look{Caret: terminal.Piece{Line: 1}}
	midFrame.Text.Unfinished, unread.Unread = true, true
	// after returns a scene in which some input is answered at once, with changes made to it.
	after := func(sent Sent, can Abilities, screen Screen, change func(*scene)) scene {
		s := scene{cause: SentToTerminal, sent: sent, abilities: can, process: sent.Process, screen: screen, answers: asleep}
		s.want, s.rule, s.slack = WantsKeys, "has-answered", 3*ms
		change(&s)
		return s
	}
	passing := func(rules ...Rule) func(*scene) { return func(s *scene) { s.passes = rules } }
	slowly := func(change func(*scene)) func(*scene) {
		return func(s *scene) {
			s.rule, s.after, s.slack = "probably-reads-keys", StableFor, 0
			change(s)
		}
	}
	until := func(when time.Duration, change func(*scene)) func(*scene) {
		return func(s *scene) { s.later, s.after, s.slack = at(when, change), when, 160*ms }
	}

	check(t, map[string]scene{
		"a line": after(line, stream, answered, passing("same-prompt-is-back")),
		"a line, on tmux": after(line, tmux, answered, func(s *scene) {
			s.passes, s.reads = []Rule{"job-may-be-asleep", "job-has-gone-to-sleep"}, 1
		}),
		"a key": after(key, stream, scrolled, func(s *scene) { s.passes, s.after = []Rule{"keys-have-shown"}, RedrawnSleep }),
		"a key, on tmux": after(key, tmux, scrolled, func(s *scene) {
			s.passes, s.after, s.reads = []Rule{"answer-may-be-whole"}, RedrawnSleep, 2
		}),
		"a key, for one thread that is seen reading": after(key, tmux, scrolled, func(s *scene) {
			s.process.JobActivity, s.answers.Rest.Threads, s.slack, s.reads = Reading, 1, ms, 1
		}),
		"a key that changes nothing": after(key, stream, key.Screen, func(s *scene) {
			s.sent.Rest, s.process.JobActivity, s.answers.Rest = Rest{1, true, 7}, Reading, Rest{1, true, 8}
			s.sent.Process, s.passes = s.process, []Rule{"keys-have-been-taken"}
		}),
		"a key that has woken nothing": after(key, stream, key.Screen, func(s *scene) {
			s.sent.Rest, s.process.JobActivity, s.answers.Rest = Rest{1, true, 7}, Reading, Rest{1, true, 7}
			s.rule, s.after, s.slack = "has-long-read-keys", ReactionLimit, 160*ms
		}),
		"a key, in an app": after(key, Abilities{}, scrolled, func(s *scene) { s.after = AppDrawsWithin }),
		"another prompt": after(line, stream, shows(">>> if x:\n..."), func(s *scene) {
			s.passes, s.after = []Rule{"prompt-shows"}, NewPromptSleep
		}),
		"a password is wanted": after(line, stream, shows(">>> getpass()\nPassword:"), func(s *scene) {
			s.process.Input, s.want, s.rule, s.after = Lines, WantsSecret, "secret-is-wanted", NewPromptSleep
		}),
		"a REPL starts": after(Sent{}, stream, shows("~$ python\n>>>"), func(s *scene) {
			s.cause, s.command, s.process, s.after, s.slack = RanCommand, running, python, NewPromptSleep, 8*ms
		}),
		"a line for a shell": after(Sent{Kind: OneLine, Process: atPrompt, Screen: shows("~$")}, stream, shows("~$ cd /\n/$"), func(s *scene) {
			s.cause, s.command, s.want, s.rule = SentToCommand, command(Untracked, InForeground), PromptReturned, "idle-after-sent-line"
		}),

		"a promise": after(line, stream, awaiting, func(s *scene) {
			until(3*time.Second, func(s *scene) { s.screen = answered })(s)
			s.passes = []Rule{"prompt-is-not-back"}
		}),
		"a promise that outlasts the wait": after(line, stream, awaiting, func(s *scene) {
			s.limit, s.after, s.want, s.rule = 5*time.Second, 5*time.Second, StillRunning, "time-up-before-prompt"
		}),
		"a promise, whose thread is seen reading": after(line, stream, awaiting, func(s *scene) {
			until(time.Second, func(s *scene) { s.screen = answered })(s)
			s.process.JobActivity = Reading
		}),
		"a thread that may have ended since the last read": after(line, stream, awaiting, slowly(func(s *scene) {
			s.process.JobActivity, s.answers.Rest.Threads, s.passes = Reading, 1, []Rule{"job-may-have-just-printed"}
			s.rule, s.slack = "reads-keys", 100*ms
		})),
		"no prompt, from a program that can only read": after(line, stream, awaiting, slowly(func(s *scene) {
			s.process.Synchronous, s.process.Alone, s.process.JobActivity = true, true, Polling
		})),
		"a timer prints after the prompt": after(line, stream, overtaken, slowly(func(s *scene) { s.process.JobActivity = Polling })),
		"the recording lags": after(line, tmux, answered, func(s *scene) {
			until(50*ms, func(s *scene) { s.answers = asleep })(s)
			s.answers.OutputLags = true
		}),
		"a prompt that looks like none": after(line, stream, shows(">>> bt\n--more--"), func(s *scene) {
			s.after, s.slack, s.want, s.rule = UnobservedStableFor, 0, MayWantKeys, "has-long-had-keys-on"
		}),
		"one thread goes on": after(key, stream, scrolled, func(s *scene) {
			until(time.Second, func(s *scene) { s.answers = asleep })(s)
			s.answers, s.rule, s.passes = awake, "probably-reads-keys", []Rule{"job-may-be-awake", "job-is-awake"}
		}),
		"it works between two looks": after(key, stream, scrolled, func(s *scene) {
			s.later = func(s *scene, waited time.Duration) { s.answers.Rest.Work = uint64(min(waited, 40*ms)) }
			s.after, s.slack = 40*ms, 15*ms
		}),
		"half a frame": after(key, stream, midFrame, until(50*ms, func(s *scene) { s.screen = scrolled })),
		"keys are unread": after(key, stream, scrolled, func(s *scene) {
			until(50*ms, func(s *scene) { s.process = python })(s)
			s.process = unread
		}),

		"nothing tells of threads": after(line, stream, answered, slowly(func(s *scene) { s.answers = Answers{} })),
		"behind ssh":               after(Sent{Kind: OneLine, Process: ssh, Screen: line.Screen}, stream, answered, slowly(func(*scene) {})),
		"by AppleScript":           after(line, Abilities{Costly: true}, answered, slowly(func(s *scene) { s.slack = 500 * ms })),
		"after Escape":             after(key, stream, scrolled, slowly(func(s *scene) { s.sent.Kind = OtherInput })),
		"a key leads to new lines": after(Sent{Kind: OnlyKeys, Process: python, Screen: shows("Go on?")}, stream, shows("Go on? y\nfetching:"), slowly(func(s *scene) {
			s.process = echoing(python)
			s.want, s.rule = WantsKeys, "probably-reads-keys"
		})),
	})
}
