//go:build unix

// Bench measures the real binary over stdio, beside baselines from the same run,
// and prints a table. It exits 1 if a target is missed. It needs tmux, bash and zsh.
package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"termpilot/internal/testkit/rig"
)

// A bench is a [rig.T] that prints rows.
type bench struct {
	cleanups []func()
	missed   bool
	counts   []string // the rows of a second table, of what iTerm2 is asked for
}

func (*bench) Helper()            {}
func (b *bench) Cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

func (b *bench) Skipf(format string, args ...any) { b.Fatalf(format, args...) }

func (b *bench) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...)
	b.cleanUp()
	rig.RemoveBinary()
	os.Exit(2)
}

func (b *bench) cleanUp() {
	for len(b.cleanups) > 0 {
		f := b.cleanups[len(b.cleanups)-1]
		b.cleanups = b.cleanups[:len(b.cleanups)-1]
		f()
	}
}

// row prints a figure beside the most that it may be.
func (b *bench) row(work string, got, most float64, unit, basis string) {
	verdict := "yes"
	if got > most {
		verdict, b.missed = "**no**", true
	}
	fmt.Printf("| %s | %s %s | %s %s | %s | %s |\n", work, rounded(got), unit, rounded(most), unit, basis, verdict)
}

// rounded gives a figure to two digits, since runs differ in the third.
func rounded(figure float64) string {
	twoDigits, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", figure), 64) // it has just been formatted
	return strconv.FormatFloat(twoDigits, 'f', -1, 64)
}

// against prints a time beside a multiple of its baseline.
func (b *bench) against(work string, got, factor, baseline float64, name string) {
	b.row(work, got, factor*baseline, "ms", fmt.Sprintf("%g × %s, %s ms", factor, name, rounded(baseline)))
}

// times are milliseconds, in order.
type times []float64

func (t times) median() float64 { return t[len(t)/2] }
func (t times) p95() float64    { return t[len(t)*95/100] }

// measure times each piece of work n times. They take turns, so that a change in the machine's load falls on all alike.
func measure(n int, work ...func()) []times {
	all := make([]times, len(work))
	for range n {
		for i, w := range work {
			began := time.Now()
			w()
			all[i] = append(all[i], float64(time.Since(began))/float64(time.Millisecond))
		}
	}
	for _, t := range all {
		slices.Sort(t)
	}
	return all
}

func main() {
	b := &bench{}
	fmt.Println("| Work | Measured | Target | Basis | Met |\n|---|---|---|---|---|")
	for _, group := range []struct {
		name string
		run  func(*desk)
	}{
		{"commands", commands}, {"answers", answers}, {"scratch", scratch}, {"hook", hook}, {"start", start}, {"reads", reads}, {"lists", lists},
		{"searches", searches}, {"floods", floods},
		{"shell", wrapper}, {"panes", panes}, {"waits", waits}, {"stops", stops}, {"iterm", iterm},
	} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], group.name) {
			group.run(newDesk(b))
			b.cleanUp()
		}
	}
	if b.counts != nil {
		fmt.Println("\n" + countsHeader + strings.Join(b.counts, ""))
	}
	rig.RemoveBinary()
	if b.missed {
		os.Exit(1)
	}
}
