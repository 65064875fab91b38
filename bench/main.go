//go:build unix

// Bench measures the real binary over stdio, beside baselines from the same run,
// and prints the table of docs/performance.md. It needs tmux, bash, zsh, fish, Python and less.
package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"termpilot/internal/testkit/rig"
)

// A bench is a [rig.T] that prints rows.
type bench struct{ cleanups []func() }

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

// row prints a figure that has no baseline.
func (*bench) row(work string, got float64, unit string) {
	fmt.Printf("| %s | %s %s | | |\n", work, rounded(got), unit)
}

// rounded gives a figure to two digits, since runs differ in the third.
func rounded(figure float64) string {
	twoDigits, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", figure), 64) // it has just been formatted
	return strconv.FormatFloat(twoDigits, 'f', -1, 64)
}

// against prints a time beside its baseline, which has a name.
func (*bench) against(work string, got, baseline float64, name string) {
	fmt.Printf("| %s | %s ms | %s: %s ms | %s |\n", work, rounded(got), name, rounded(baseline), rounded(got/baseline))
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
	fmt.Println("| Work | termpilot | Baseline | Ratio |\n|---|---|---|---|")
	for _, group := range []struct {
		name string
		run  func(*desk)
	}{
		{"commands", commands}, {"scratch", scratch}, {"answers", answers}, {"reads", reads}, {"searches", searches}, {"floods", floods},
		{"sizes", sizes}, {"lists", lists}, {"panes", panes}, {"stops", stops}, {"waits", waits}, {"start", start}, {"hook", hook},
		{"shell", wrapper}, {"iterm", iterm},
	} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], group.name) {
			group.run(newDesk(b))
			b.cleanUp()
		}
	}
	rig.RemoveBinary()
}
