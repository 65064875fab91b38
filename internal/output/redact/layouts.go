package redact

import (
	"regexp"
	"strings"
)

// This file has the layouts in which a value is not simply next to its name.

var aroundPairName = newByteSet(" \t\"'\\:=>")

// isInPair reports whether the value has a label of its own. The name is then the value of "name" or "key", as in
// Kubernetes, CloudFormation and XML settings, or opens a block, as Terraform's variables and outputs do.
func (a *assignment) isInPair(line string) bool {
	if rest := line[a.name.to:]; rest == `": {` || rest == `" {` && strings.HasSuffix(a.before, `variable "`) {
		return true
	}
	before := a.before[:pathBytes.skipBack(a.before, len(a.before))] // SSM's /prod/db/password
	end := aroundPairName.skipBack(before, len(before))
	return (hasSuffixFold(before[:end], "name") || hasSuffixFold(before[:end], "key")) && strings.ContainsAny(before[end:], ":=>")
}

var pairValue = regexp.MustCompile(`[Vv]alue\\*["']?[ \t]*[:=][ \t]*|default += |<(?:value|string)>`)

// isPairDetail reports whether a line is one that may come between a pair's name and its value.
func isPairDetail(line string) bool {
	return strings.Contains(line, "type") || strings.Contains(line, "Type") ||
		strings.Contains(line, "sensitive") || strings.Contains(line, "description")
}

// findPairValue returns the place of what comes before a pair's value, or nil.
func findPairValue(text string) []int {
	// Most lines can be ruled out far more quickly than by the pattern.
	if !strings.Contains(text, "alue") && !strings.Contains(text, "<string>") && !strings.Contains(text, "default ") {
		return nil
	}
	return pairValue.FindStringIndex(text)
}

// pairedValue masks the value that follows a pair's name, on its line or just below, and reports whether there is one.
func (s *scan) pairedValue(a assignment) bool {
	const reach = len(`</name>", "ParameterValue": `)
	row, from := s.row, a.name.to
	text := head(s.line[from:], reach)
	m := findPairValue(text)
	for goesOn := len(text) < reach; m == nil && goesOn && row < s.row+Margin/2; goesOn = isPairDetail(text) {
		row, from, text = row+1, 0, head(s.lineAt(row+1), window)
		m = findPairValue(text)
	}
	if m == nil {
		return false
	}
	a.form, a.style = setting, wordStyle
	switch isString := strings.ContainsAny(head(text[m[1]:], 1), `"'\`); {
	case text[m[0]] == '<':
		a.style = elementStyle
	case !isString && quotes.has(byteAt(s.line, a.name.to)): // {name: "password", value: typed}
		a.form = inCall
	case text[m[0]:m[1]] == "value: ":
		a.style = lineStyle
	}
	if !s.blockScalar(row, from+m[0], from+m[1]) {
		s.maskValue(row, from+m[1], a)
	}
	return true
}

// valueBelow masks a value that starts on the line after its name, and reports whether the name's line leaves it to that.
func (s *scan) valueBelow(a assignment, valueAt int) bool {
	if rest := s.line[valueAt:]; rest != "" && rest != "[" {
		return a.name.kind >= token && s.blockScalar(s.row, a.name.from, valueAt)
	}
	// It may be the start of a mapping, a case in a switch or a prompt, so only generated values count.
	for row := s.row + 1; a.name.kind >= vague && row < min(s.row+Margin, len(s.lines)); row++ {
		line := s.lines[row]
		to := len(strings.TrimRight(line, `"', `))
		start := min(s.sharedPrefix(row), to)
		from := max(encodedBytes.skipBack(line, to), start)
		if strings.Trim(line[start:from], " \t-\"'") != "" || !isGenerated(line[from:to]) {
			break
		}
		s.maskOn(row, from, to)
	}
	return true
}

// listedArgument masks the value of a flag in a list that has a line for each argument, as Kubernetes' and MCP clients' settings do.
// It reports whether the name is such a flag.
func (s *scan) listedArgument(a assignment) bool {
	rest, next := s.line[a.name.to:], s.lineAt(s.row+1)
	isItem := rest == `",` || len(rest) <= 1 && strings.HasSuffix(strings.TrimRight(a.before, `"'`), "- ")
	if !isItem || !strings.HasPrefix(a.name.text, "--") || len(next) <= a.name.from {
		return false
	}
	at := a.name.from
	if quotes.has(byteAt(s.line, at-1)) {
		at--
	}
	isValue := byteAt(next, at-1) == byteAt(s.line, at-1) && byteAt(next, a.name.from) != '-'
	if a.name.kind = kindOf(a.name.text, ""); a.name.kind >= vague && isValue {
		a.form, a.style = flag, entryStyle
		s.maskValue(s.row+1, at, a)
	}
	return true
}

// blockScalar masks the lines of a YAML block, and reports whether there is the sign for one at valueAt.
// They are those that are indented further than column, where the key starts.
func (s *scan) blockScalar(row, column, valueAt int) bool {
	sign := s.lines[row][valueAt:]
	if len(sign) > len("|2-") || !hasAnyPrefix(sign, "|", ">") {
		return false
	}
	for below := row + 1; below < min(row+maxKeyLines, len(s.lines)); below++ {
		line := s.lines[below]
		from := blanks.skip(line, column)
		if from == column || from >= len(line) || strings.HasPrefix(line[from:], "-----") || isPlaceholder(line[from:]) {
			break
		}
		if hasAnySuffix(line, ": |", ": >", ": |-", ": >-") || below-row >= Margin && !hasLongBase64(line) {
			break
		}
		s.maskBlock(below, from, len(line))
	}
	return true
}

// hangingRows masks the rows on which a table or a list goes on with a value that was too wide for it, and started at a column.
func (s *scan) hangingRows(first, column int, st style) {
	for row := first + 1; row < min(first+Margin, len(s.lines)) && 0 < column && column < window; row++ {
		line := s.lines[row]
		if column >= len(line) || line[column-1] != ' ' || strings.Trim(line[:column], "│ ") != "" {
			return
		}
		v := readValue(line, column, st, len(line))
		if v.from == v.to || st != cellStyle && v.to < len(line) || strings.ContainsAny(line[v.from:v.to], "╭╰├") {
			return
		}
		s.maskOn(row, v.from, v.to)
	}
}

var (
	cookieStarts = newByteSet(`["'\`)
	cookieEnds   = newByteSet(" \t;\"'\\")
)

// cookies masks the values in a Cookie header, or the one in a Set-Cookie header, and reports whether there is such a list at from.
func (s *scan) cookies(a assignment, from int) (found bool) {
	const longestPreference = len("en-US")
	for from = cookieStarts.skip(s.line, from); ; {
		equals := nameBytes.skip(s.line, from)
		if equals == from || byteAt(s.line, equals) != '=' {
			return found
		}
		start := equals + 1
		if byteAt(s.line, start) == '"' && alphanumerics.has(byteAt(s.line, start+1)) {
			start++
		}
		end := cookieEnds.find(s.line, start)
		if text := s.line[start:end]; len(text) > longestPreference && !isPlaceholder(text) && !commonWords.has(text) && !isCall(text) {
			s.mask(start, end)
		}
		found, s.namesTo = true, end
		if end = quotes.skip(s.line, end); byteAt(s.line, end) != ';' || hasSuffixFold(a.name.text, "set-cookie") {
			return true
		}
		from = blanks.skip(s.line, end+1)
	}
}
