package redact

import "strings"

// window is how many bytes of a value, or of the text before a name, are looked at to judge it.
// With no such bound, a line of repeated names would take quadratic time.
const window = 160

// A style says where a value ends if it is not in quotes.
type style int

const (
	wordStyle       style = iota // at a blank, or at the next name=
	entryStyle                   // at a blank
	lineStyle                    // at a blank, unless it is a phrase that runs to the line's end, as env prints it
	queryStyle                   // at & or #
	connectionStyle              // at a semicolon
	elementStyle                 // at <
	barStyle                     // at the bar that ends the line
	braceStyle                   // at }
	cellStyle                    // at the table's edge
)

// A value is a place in a line. It leaves out any quotes.
type value struct {
	from, to int
	quoted   bool
}

var (
	backslashes = newByteSet(`\`)
	// schemes come before the credential in an Authorization header.
	schemes = newWordSet("bearer basic token apikey api-key bot negotiate ntlm key ssws")
)

// maskValue masks the value that starts at a place, if it is a secret.
func (s *scan) maskValue(row, at int, a assignment) {
	v, isSecret := s.judgeValue(row, at, a)
	if !isSecret {
		return
	}
	line := s.lines[row]
	if row == s.row {
		s.mask(v.from, v.to)
	} else {
		s.maskOn(row, v.from, v.to)
	}
	if v.quoted && row == s.row && strings.HasPrefix(line[v.to:], `" -> "`) { // a change in Terraform's plan
		changed := readValue(line, v.to+len(`" -> `), a.style, len(line))
		s.mask(changed.from, changed.to)
	}
	if a.style == cellStyle || v.to == len(line) && v.to-v.from >= fullKeyLine {
		s.hangingRows(row, v.from, a.style)
	}
}

// judgeValue reads the value that starts at a place. It reads more than a window of it only if that is a secret.
func (s *scan) judgeValue(row, at int, a assignment) (v value, isSecret bool) {
	line := s.lines[row]
	if byteAt(line, at) == '[' && (hasSuffixFold(a.name.text, "authorization") || hasAnyPrefix(line[at+1:], `"`, "'")) {
		at++ // a list of values, as headers are often printed
	}
	v = readValue(line, at, a.style, min(at+window, len(line)))
	end := urlSafeBytes.skip(line[:v.to], v.from)
	scheme := line[v.from:end]
	isHeader := v.quoted || a.form != setting && a.form != listed || isFold(scheme, "bearer")
	hasScheme := byteAt(line, end) == ' ' && isHeader && schemes.has(scheme)
	if hasScheme {
		at, a.name.kind, a.form, a.style = end+1, token, tight, wordStyle
		v = readValue(line, at, a.style, min(at+window, len(line)))
	}
	if a.form == listed && !v.quoted && byteAt(line, v.to-1) == '.' { // the end of a sentence
		v.to = max(v.to-1, v.from)
	}
	c := candidate{
		assignment: a, text: line[v.from:v.to], quoted: v.quoted || hasScheme,
		after: head(line[v.to:], window), cutShort: s.isCutShort(row, v.to),
	}
	switch {
	case c.isPhrase():
		v.to += len(withoutComment(c.after))
	case !c.isSecret():
		return v, false
	case v.to-at > window-maxWord: // the window may have cut it
		v = readValue(line, at, a.style, len(line))
	}
	return v, true
}

// readValue finds the value that starts at a place. It looks no further than limit.
func readValue(line string, at int, st style, limit int) value {
	text := line[:limit]
	open := backslashes.skip(text, at)
	if open == at && strings.IndexByte("br$", byteAt(text, at)) >= 0 && quotes.has(byteAt(text, at+1)) { // b"x", r"x", $'x'
		at, open = at+1, open+1
	}
	switch {
	case st == elementStyle && strings.HasPrefix(text[at:], "<![CDATA["):
		at += len("<![CDATA[")
		inside, _, _ := strings.Cut(text[at:], "]]>")
		return value{at, at + len(inside), true}
	case st == elementStyle:
		inside, _, _ := strings.Cut(text[at:], "<")
		return value{at, at + len(inside), true}
	case st == braceStyle && !quotes.has(byteAt(text, open)):
		inside, _, _ := strings.Cut(text[at:], "}")
		return value{at, at + len(inside), true}
	case st == barStyle:
		return value{at, max(at, min(limit, len(line)-1)), true}
	case st == cellStyle:
		cell, _, _ := strings.Cut(text[at:], " │")
		cell, _, _ = strings.Cut(cell, " |")
		return value{at, at + len(strings.TrimRight(cell, " ┃")), false}
	case quotes.has(byteAt(text, open)) && !closesString(text, open):
		return readString(text, at, open)
	}
	return value{at, endOfWord(text, at, st), false}
}

// closesString reports whether the quote at a place ends a string rather than starts one, as in print("password: " + p).
func closesString(line string, at int) bool {
	if !strings.ContainsAny(head(line[at+1:], 1), " +,.;)]}%") && at+1 < len(line) {
		return false
	}
	return isOpen(line[:at], line[at]) && !isGenerated(line[at+1:base64Bytes.skip(line, at+1)])
}

// isOpen reports whether text ends inside a string that is quoted with quote.
func isOpen(text string, quote byte) bool {
	if len(text) > 4*window { // the start is too far away to count from, and so long a line is most likely JSON
		return quote == '"'
	}
	return strings.Count(text, string(rune(quote)))%2 == 1
}

// readString finds the inside of a string, whose opening quote is at open. Any backslashes that escape the quote start at at.
func readString(line string, at, open int) value {
	quote, escapes, from := line[open], open-at, open+1
	if triple := strings.Repeat(line[open:from], 3); strings.HasPrefix(line[open:], triple) {
		inside, _, _ := strings.Cut(line[open+3:], triple)
		return value{open + 3, open + 3 + len(inside), true}
	}
	for i := from; i < len(line); i++ {
		if line[i] != quote {
			continue
		}
		switch before := i - max(backslashes.skipBack(line, i), from); {
		case before%(2*escapes+2) != escapes && before >= escapes: // it is escaped once more than the opening one
		case strings.HasPrefix(line[i:], `'\''`): // a shell's way to put a quote in a string
			i += len(`\''`)
		case strings.HasPrefix(line[i:], "''") && i > from: // SQL's and YAML's way
			i++
		default:
			return value{from, i - min(escapes, before), true}
		}
	}
	return value{from, len(line), true}
}

var mayEndWord = newByteSet(" \t\"'`\\&#;,<>)")

// endOfWord returns the end of a value that is not in quotes.
func endOfWord(line string, from int, st style) int {
	end := mayEndWord.find(line, from)
	for end < len(line) && !endsWord(line, from, end, st) {
		end = mayEndWord.find(line, end+1)
	}
	word := strings.TrimSuffix(line[from:end], "^M$") // cat -A
	if st == lineStyle {
		return from + len(strings.TrimSuffix(word, ";"))
	}
	// Leave the punctuation around it, such as the end of a call or of a list.
	for range len("}}),") {
		i := strings.IndexByte(",;)]}", byteAt(word, len(word)-1))
		if i < 0 || i > 1 && strings.IndexByte(word, "  ([{"[i]) >= 0 {
			break
		}
		word = word[:len(word)-1]
	}
	return from + len(word)
}

// endsWord reports whether the byte at i ends a value that starts at from.
func endsWord(line string, from, i int, st style) bool {
	c := line[i]
	switch {
	case blanks.has(c):
		return true
	case quotes.has(c):
		return st == queryStyle || !alphanumerics.has(byteAt(line, i+1)) && isOpen(line[:from], c) || i == from
	case c == '\\':
		isEscape := strings.IndexByte(`nr"u`, byteAt(line, i+1)) >= 0
		before := line[:from]
		isInString := isOpen(before, '"') || isOpen(before, '\'') || strings.Contains(tail(before, window), `\"`)
		return st == queryStyle || isEscape && isInString
	case st == queryStyle:
		return c != ',' && i > from
	case st == connectionStyle:
		return c == ';'
	case st == entryStyle && c == ',':
		return quotes.has(byteAt(line, i+1))
	case st == lineStyle || st == entryStyle || i == from || c == '#' || c == '<' || c == '>' || c == ')':
		return false
	}
	next := head(line[i+1:], maxWord)
	end := identifierBytes.skip(next, 0)
	return end > 0 && (byteAt(next, end) == '=' || c == ';' && hasPrefixFold(next, "user id=")) || c == ',' && quotes.has(byteAt(next, 0))
}

// withoutComment returns text without any comment or blanks at its end.
func withoutComment(text string) string {
	text, _, _ = strings.Cut(text, " #")
	return strings.TrimRight(text, " \t")
}
