package redact

import (
	"regexp"
	"slices"
	"strings"
)

// The labels that stand for a secret. The short one is for a secret that the other would not fit in.
const (
	Label      = "[REDACTED]"
	ShortLabel = "***"
)

const (
	filler      = '\x00' // no terminal's text holds a control character but tabs
	blockFiller = '\x01' // for a secret of several lines, such as a private key, which counts as one
)

// Render spells out the filler in masked text, and counts the secrets. The text never grows.
func Render(masked string) (text string, secrets int) {
	if !hasFiller(masked) {
		return masked, 0
	}
	var b strings.Builder
	b.Grow(len(masked))
	inBlock := false
	for line := range strings.Lines(masked) {
		wasInBlock := inBlock
		if inBlock = strings.IndexByte(line, blockFiller) >= 0; inBlock && !wasInBlock {
			secrets++
		}
		if hasFiller(line) {
			secrets += renderLine(&b, line)
		} else {
			b.WriteString(line)
		}
	}
	return b.String(), secrets
}

func hasFiller(text string) bool {
	return strings.IndexByte(text, filler) >= 0 || strings.IndexByte(text, blockFiller) >= 0
}

// renderLine writes a line with its labels, and counts the secrets that are not part of a block.
func renderLine(b *strings.Builder, line string) (secrets int) {
	for {
		from := fillers.find(line, 0)
		if b.WriteString(line[:from]); from == len(line) {
			return secrets
		}
		if line[from] == filler {
			secrets++
		}
		to := fillers.skip(line, from)
		if to-from < len(Label) {
			b.WriteString(ShortLabel[:min(to-from, len(ShortLabel))])
		} else {
			b.WriteString(Label)
		}
		line = line[to:]
	}
}

var (
	stars = regexp.MustCompile(`\*{3,}`)
	// unquote puts each quoted string of a command on lines of its own, as the file that it is written to would have it.
	unquote = strings.NewReplacer(`\n`, "\n", `"`, "\n", "'", "\n")
	// unescape undoes a shell's backslashes in a label, and its ways to put a quote in a string.
	// \[REDACTED\] may be a search pattern, so it becomes the short label, which counts only where a secret would be.
	unescape = strings.NewReplacer(`\*`, "*", `\[REDACTED\]`, ShortLabel, `'"'"'`, "'", `'\''`, "'")
)

// HoldsLabel reports whether text holds [Label], or holds [ShortLabel] just where a secret would be masked, as in DB_PASSWORD=***.
func HoldsLabel(text string) bool {
	if strings.Contains(text, Label) {
		return true
	}
	unescaped := unescape.Replace(text)
	if !strings.Contains(unescaped, ShortLabel) {
		return false
	}
	readings := []string{text, unescaped, unquote.Replace(text), unquote.Replace(unescaped)}
	slices.Sort(readings) // most texts have only one or two, and each costs a scan
	return slices.ContainsFunc(slices.Compact(readings), holdsShortLabel)
}

// holdsShortLabel puts a password in place of each short label, and sees whether that is found.
func holdsShortLabel(text string) bool {
	const probe = "q7Zk4Xw9p"
	text = stars.ReplaceAllStringFunc(text, func(run string) string {
		if run == ShortLabel {
			return probe
		}
		return run
	})
	lines := strings.Split(text, "\n")
	return slices.ContainsFunc(find(lines, false), func(s span) bool {
		first, _, _ := strings.Cut(lines[s.row][s.from:s.to], " ")
		return first == probe
	})
}
