package redact

import (
	"regexp"
	"strings"
)

// This file reads what is between a name and its value.

// readSeparator finds out the form from what follows the name, and returns where the value starts.
func (a *assignment) readSeparator(line string) (valueAt int, ok bool) {
	end, isQuoted := skipClosingQuote(line, a.name.to)
	at := blanks.skip(line, end)
	switch rest := line[at:]; {
	case rest == "":
		return 0, false
	case strings.HasSuffix(a.before, "${"): // ${PASSWORD:-x}, and Spring's ${PASSWORD:x}
		a.form, a.style = fallback, braceStyle
		if hasAnyPrefix(rest, ":-", ":=") {
			return at + len(":-"), true
		}
		return at + 1, rest[0] == ':' && alphanumerics.has(byteAt(rest, 1)) && strings.Count(head(rest, len(":10:")), ":") == 1
	case hasAnyPrefix(strings.TrimPrefix(rest, ") "), "|| ", "?? ", "?: ", "or "):
		a.form, valueAt = fallback, len(line)-len(strings.TrimPrefix(rest, ") "))+len("|| ")
		return valueAt, quotes.has(byteAt(line, valueAt))
	case strings.HasSuffix(line, "|") && strings.HasSuffix(a.before, "$") && hasAnyPrefix(rest, "[", ": "): // fish: $NAME[1]: |value|
		a.form, a.style = setting, barStyle
		bar := strings.IndexByte(head(rest, window), '|')
		return at + bar + 1, bar >= 0
	case hasAnyPrefix(rest, ":=", "=>", "?="):
		valueAt = a.readSpaced(line, at+len(":="))
		return valueAt, rest[0] != ':' || a.name.isVariable() || quotes.has(byteAt(line, valueAt)) // in Go, a bare word is a name
	case rest[0] == '=':
		return a.readEquals(line, at)
	case rest[0] == ':':
		isConditional := at > end && strings.HasSuffix(a.before, "? ")
		valueAt, ok = a.readLabel(line, at, isQuoted)
		return valueAt, ok && !isConditional && !hasAnyPrefix(rest, "::", "://")
	case rest[0] == '>' && at == end:
		a.form, a.style = setting, elementStyle
		return at + 1, isQuoted && a.isInPair(line) || a.isElement(rest[1:])
	case isQuoted && rest[0] == ',':
		a.form = inCall
		return blanks.skip(line, at+1), strings.HasSuffix(strings.TrimRight(a.before, `"' `), "(") || a.isFlag()
	case at == end, isQuoted && !quotes.has(rest[0]):
		return 0, false
	}
	return a.readAfterBlanks(line, at, at-end)
}

// readEquals finds out the form of a name that is followed by an equals sign at a place.
func (a *assignment) readEquals(line string, at int) (valueAt int, ok bool) {
	rest := line[at+1:]
	if at > a.name.to || strings.HasPrefix(rest, " ") && !strings.ContainsAny(head(rest[1:], window), " =") {
		return a.readSpaced(line, at+1), !hasAnyPrefix(rest, "=", "~")
	}
	a.readTight(line)
	return at + 1, a.form == setting || !hasAnyPrefix(rest, "=", "~")
}

func (a *assignment) readSpaced(line string, afterSign int) (valueAt int) {
	a.form, a.style = spaced, entryStyle
	return blanks.skip(line, afterSign)
}

// isElement reports whether the name is an XML tag, given what follows that. It might be a placeholder in a program's help.
func (a *assignment) isElement(content string) bool {
	before := strings.TrimSuffix(a.before, ":")
	if !strings.HasSuffix(before[:letters.skipBack(before, len(before))], "<") { // past any namespace
		return false
	}
	mayBeHalfPrinted := alphanumerics.has(byteAt(content, 0)) && !blanks.any(head(content, window))
	return mayBeHalfPrinted || strings.Contains(head(content, 4*window), a.name.text+">")
}

// readAfterBlanks finds out the form of a name that is followed by a gap of some blanks, and then by more at a place.
func (a *assignment) readAfterBlanks(line string, at, gap int) (valueAt int, ok bool) {
	rest := line[at:]
	word := identifierBytes.skip(rest, 0)
	if a.readListed(); a.form == flag {
		return at, gap == 1 // in a program's help, more spaces come before a flag's description
	}
	if colon := promptColon(rest); colon > 0 {
		return a.readLabel(line, at+colon, false)
	}
	switch afterWord := rest[word:]; {
	case hasAnyPrefix(rest, "│", "┃", "| "):
		a.style = cellStyle
		return blanks.skip(line, blanks.find(line, at)), true
	case word > 0 && hasAnyPrefix(afterWord, ` = "`): // var password string = "x"
		return a.readSpaced(line, at+word+len(" =")), true
	case hasAnyPrefix(rest, "is ", "BY "): // the password is x
		a.form, valueAt = labelled, at+len("is ")
		next := head(line[valueAt:], window)
		return valueAt, hasSuffixFold(a.name.text, "password") && (isMixed(next[:blanks.find(next, 0)]) || rest[0] == 'B')
	default:
		isProse := word < leastGenerated && byteAt(afterWord, 0) == ' ' && letters.has(byteAt(afterWord, 1))
		return at, rest[0] != '-' && !strings.HasPrefix(afterWord, "]") && (!isProse || a.name.isVariable())
	}
}

// skipClosingQuote passes over what closes "name", \"name\" or ["name"].
func skipClosingQuote(line string, at int) (end int, isQuoted bool) {
	if end = backslashes.skip(line, at); !quotes.has(byteAt(line, end)) {
		return at, false
	}
	if byteAt(line, end+1) == ']' {
		end++
	}
	return end + 1, true
}

func (a *assignment) isFlag() bool {
	return strings.HasPrefix(a.name.text, "-") && !alphanumerics.has(byteAt(a.before, len(a.before)-1))
}

// readTight finds out the form of name=value.
func (a *assignment) readTight(line string) {
	switch before := a.before; {
	case hasAnySuffix(before, "?", "&", "&amp;", `\u0026`), strings.HasSuffix(before, "#") && strings.Contains(before, "://"):
		a.form, a.style = query, queryStyle
	case a.isFlag():
		a.form = flag
	case hasAnySuffix(before, ";", "; ") && strings.Contains(before, "=") && !quotes.has(byteAt(line, a.name.to+1)):
		a.form, a.style = setting, connectionStyle
	case a.name.isVariable() && startsLine(before):
		a.form, a.style = setting, lineStyle
	case a.name.isVariable():
		a.form = setting
	default:
		a.form = tight
	}
}

// yamlProperty matches an anchor or a tag in front of a value.
var yamlProperty = regexp.MustCompile(`^(&[\w-]+|!!(str|binary)) +`)

// readLabel finds out the form of name: value, given the place of the colon.
func (a *assignment) readLabel(line string, colon int, isQuoted bool) (valueAt int, ok bool) {
	a.form, a.style, valueAt = labelled, entryStyle, blanks.skip(line, colon+1)
	if valueAt == colon+1 && valueAt < len(line) && !isQuoted && !quotes.has(line[valueAt]) {
		// With no space, it may be a file's name from grep, or a part of an ARN.
		word := head(line[valueAt:], window)
		word = word[:blanks.find(word, 0)]
		if a.name.text == "pass" && strings.Contains(tail(a.before, len("-password ")), "-pass") { // OpenSSL
			a.form = flag
			return valueAt, true
		}
		mayBeSecret := isMixed(word) || word[0] == '[' || schemes.has(word)
		isInSeries := hasAnySuffix(a.before, ":", "/") || strings.ContainsAny(strings.TrimRight(word, "="), ":=")
		return valueAt, mayBeSecret && !isInSeries
	}
	valueAt += len(yamlProperty.FindString(head(line[valueAt:], maxWord)))
	// Pass over the type in password: str = "x".
	if end := identifierBytes.skip(line, valueAt); end > valueAt && strings.HasPrefix(line[end:], " = ") {
		return a.readSpaced(line, end+len(" =")), true
	}
	return valueAt, a.name.text != "PASS" // a test's result
}

// setters are followed by a name and its value, with only a space between those.
var setters = newWordSet("set setenv setx env x gx xg ux xu export config")

// readListed finds out the form of name value.
func (a *assignment) readListed() {
	switch {
	case a.isFlag():
		a.form = flag
	case a.name.text == "password" && (strings.Contains(a.before, "login ") || strings.HasPrefix(a.before, "machine ")):
		a.form = flag // .netrc is as plain as a command line
	case a.name.isVariable() && a.name.text != "PASS" && setters.has(lastWord(a.before)):
		a.form = setting
	default:
		a.form = listed
	}
}

// promptColon returns the place of the colon in what follows the name in a prompt, such as
// "[None]: ", "(will be hidden): ", "for bob: ", "is: " or "1: ". It returns zero for anything else.
func promptColon(rest string) int {
	if !hasAnyPrefix(rest, "[", "(", "for ", "is:", "is generated ", "again:") && !strings.HasPrefix(rest[digits.skip(rest, 0):], ": ") {
		return 0
	}
	return max(strings.Index(head(rest, window/2), ": "), 0)
}

// startsLine reports whether a name that follows this text is the first thing on its line, after any prefix
// such as a line's number, a comment sign or a table's edge. It is not if it follows a word or a shell's prompt.
func startsLine(before string) bool {
	before = strings.TrimRight(before, " \t")
	return !letters.has(byteAt(before, len(before)-1)) && !strings.ContainsAny(tail(before, 1), "$%>(,")
}
