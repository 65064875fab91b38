package output

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"termpilot/internal/backend/screen"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

func TestNeedles(t *testing.T) {
	for expression, want := range map[string]string{
		`Error`:                    "error",
		`(?i)panic|timeout`:        "panic timeout",
		`(?i)disk`:                 "disk \u017f \u212a",
		`errno|error`:              "errno error",
		`^\s+at \w+\.java:\d+$`:    ".java:",
		`no such (file|directory)`: "such",
		`(?i)уй`:                   "УЙ Уй уЙ уй",
		`(ab){2,}c?`:               "ab",
		`\d+`:                      "",
		`error|\d+`:                "",
		`(error)?`:                 "",
		`error|^`:                  "",
		`\x00+`:                    "",
	} {
		if got := strings.ReplaceAll(string(pattern(t, expression).needles), "\n", " "); got != want {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
}

// randomPattern returns an expression over the few characters of [randomText].
func randomPattern(random *rand.Rand, depth int) string {
	atoms := []string{"a", "B", "ks", "ab", "É", " ", "[ab]", "[kK]", "[^a]", `\b`, "^", "$", ".", "", `\t`}
	if depth == 0 {
		return atoms[random.IntN(len(atoms))]
	}
	forms := []string{"%s%s", "%s%s", "%s%s", "(%s|%s)", "(?i:%s)%s", "(%s)+%s", "(%s)?%s", "%s(%s){2}"}
	return fmt.Sprintf(forms[random.IntN(len(forms))], randomPattern(random, depth-1), randomPattern(random, random.IntN(depth)))
}

func randomText(random *rand.Rand) (text string) {
	letters := []rune("aAbBkK\u212asS\u017féÉ \t")
	for range random.IntN(12) {
		text += string(letters[random.IntN(len(letters))])
	}
	return text
}

func TestNeedlesMissNoMatch(t *testing.T) {
	random, withNeedles := rand.New(rand.NewPCG(1, 1)), 0
	for range 3000 {
		p := pattern(t, "(?:)"+randomPattern(random, 3))
		plain := Pattern{re: p.re, size: p.size}
		for range 40 {
			text := randomText(random)
			if matches := plain.matches(t.Context(), text); matches && p.needles != "" {
				withNeedles++
				if !p.needles.In(text) || len(p.needles.LinesIn([]byte(text+"\n"))) != 1 {
					t.Fatalf("%s matches %q, which has none of %q", p.re, text, p.needles)
				}
			}
		}
	}
	if withNeedles < 1000 {
		t.Errorf("only %d matches were tried", withNeedles)
	}
}

func TestSiftingChangesNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	s := screen.New(80, 100, 3<<20) // taller than a recent read, and too small to keep it all
	rare := []string{
		"a needle", "NEEDLE\tin hay", "password=needle7Zk4Xw9p", "secret: |\r\n  needle", strings.Repeat("long ", 9000) + "needle",
		"-----BEGIN " + "PRIVATE KEY-----" + strings.Repeat("\r\n"+strings.Repeat("Q7ZK", 14)+"needleZZ", 30),
	}
	for n := range 50_000 {
		if fmt.Fprintf(s, "line %d of plain %s\r\n", n, strings.Repeat("hay ", 15)); random.IntN(1200) == 0 || n == 49_920 || n == 49_999 {
			fmt.Fprintf(s, "%s\r\n", rare[random.IntN(len(rare))])
		}
	}
	results := func(p *Pattern, canSift bool) (all []any) {
		tr := Transcript{Recent: s.Text(Recent), Redact: true, Screens: screens{}}
		tr.Fetch = func(_ context.Context, span terminal.Span) (terminal.Text, error) {
			if !canSift {
				span.Holding = ""
			}
			return s.Text(span), nil
		}
		add := func(result any, err error) {
			rig.Must(t, err)
			all = append(all, result)
		}
		search, size := Search{Pattern: p, Context: 2, MaxMatches: 300, MaxBytes: 100_000}, Size{Bytes: 3000, Match: p}
		err := search.Through(t.Context(), tr)
		add([]any{search.Matches, search.Truncated, search.Secrets}, err)
		add(tr.Last(t.Context(), 0, size))
		add(tr.Since(t.Context(), tr.CursorAtLine(3), size))
		add(tr.Output(t.Context(), Position{Line: 30_000, Column: 3}, tr.Recent.End, Shape{MaxBytes: 200, Match: p}))
		return all
	}
	for _, expression := range []string{"(?i)needle", "needle +in", "absent", `line \d+77 of`} {
		p := pattern(t, expression)
		want := results(&Pattern{re: p.re, size: p.size}, false)
		for _, canSift := range []bool{true, false} {
			for i, got := range results(p, canSift) {
				if !reflect.DeepEqual(got, want[i]) {
					t.Errorf("%s, result %d, sifted by the backend %t:\ngot  %.600s\nwant %.600s", expression, i, canSift, fmt.Sprint(got), fmt.Sprint(want[i]))
				}
			}
		}
	}
}
