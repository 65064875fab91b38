package problem

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A message may tell its caller what a terminal shows or runs, which can be a line that the person
// has kept private. A log must not store that. So quote such text with %q, or else make it [Private].

// leftOut stands for a quotation in a log.
const leftOut = `"…"`

// Private is a phrase that holds a terminal's text outside quotation marks.
type Private struct {
	Text   string
	Logged string // what a log says in its place
}

// String returns the text.
func (p Private) String() string { return p.Text }

// ForLog returns the cause of an error without anything that it quotes, and without its [Private] text.
func ForLog(err error) string { return Vocabulary{isForLog: true}.text(Say("%w", err)) }

// wordForLog returns what to print in a log for an argument that the front end has no word for.
func wordForLog(arg any) any {
	switch arg := arg.(type) {
	case Private:
		return arg.Logged
	case string:
		return loggedString(arg)
	case error:
		return errors.New(withoutQuotations(arg.Error()))
	}
	return arg
}

type loggedString string

// Format implements [fmt.Formatter].
func (s loggedString) Format(f fmt.State, verb rune) {
	if verb == 'q' {
		fmt.Fprint(f, leftOut)
	} else {
		fmt.Fprintf(f, fmt.FormatString(f, verb), withoutQuotations(string(s)))
	}
}

// withoutQuotations empties each quotation in text that is formatted already. If one has no proper end, all the rest is left out.
func withoutQuotations(text string) string {
	start := strings.IndexByte(text, '"')
	if start < 0 {
		return text
	}
	quotation, err := strconv.QuotedPrefix(text[start:])
	if err != nil {
		return text[:start] + leftOut
	}
	return text[:start] + leftOut + withoutQuotations(text[start+len(quotation):])
}
