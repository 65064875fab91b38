package redact

import "strings"

// A form is the way in which a name and its value are put together. It says how likely they are to be source code.
type form int

const (
	setting  form = iota // it is not code: DB_PASSWORD=x, <password>x</password>
	flag                 // --password x
	query                // ?token=x
	tight                // password=x, which may be a keyword argument
	spaced               // password = x, which may be an assignment
	labelled             // password: x, which may be a field, a type or a message
	listed               // password x, which may be a declaration or prose
	inCall               // define("PASSWORD", "x"), where only a string counts
	fallback             // ${PASSWORD:-x}, env.PASSWORD || "x", where a plain word is only an example
)

// isData reports whether source code never has this form.
func (f form) isData() bool { return f == setting || f == flag || f == query }

// An assignment is all that comes before a value.
type assignment struct {
	name   name
	form   form
	before string // the end of the text in front of the name
	style  style
}

// maxName is the length of the longest name that is looked at.
const maxName = 100

// namedValue masks the value that goes with the name around a hint.
func (s *scan) namedValue(at int) {
	if at < s.namesTo {
		return
	}
	if s.namesTo = nameBytes.skip(s.line, at); !afterName.has(byteAt(s.line, s.namesTo)) {
		return
	}
	n := name{from: nameBytes.skipBack(s.line, at), to: s.namesTo}
	if n.to-n.from > maxName {
		return
	}
	if n.from < at && followsEscape(s.line, n.from+1) {
		n.from++
	} else if strings.HasPrefix(s.line[n.from:], "u0026") { // an ampersand, as Go writes it in JSON
		n.from += len("u0026")
	}
	n.text = s.line[n.from:n.to]
	a := assignment{name: n, before: tail(s.line[:n.from], window)}
	if strings.HasPrefix(n.text, "-") && !strings.HasPrefix(n.text, "--") && a.before == "" { // a diff's sign
		a.name.text, a.name.from, a.before = n.text[1:], n.from+1, "-"
	}
	if s.listedArgument(a) {
		return
	}
	valueAt, hasValue := a.readSeparator(s.line)
	isInPair := a.isInPair(s.line)
	if !hasValue && !isInPair {
		return
	}
	a.name.kind = kindOf(a.name.text, lastWord(a.before))
	isAWSSignature := a.form == tight && n.text == "Signature" // in an Authorization header
	switch {
	case a.name.kind == harmless, a.name.kind == inQuery && a.form != query && !isAWSSignature:
	case isInPair && s.pairedValue(a), !hasValue:
	case hasSuffixFold(n.text, "cookie") && s.cookies(a, valueAt):
	case a.form == labelled && s.valueBelow(a, valueAt):
	default:
		s.maskValue(s.row, valueAt, a)
	}
}

var afterName = newByteSet("\n \t=:\"'\\[]<>,")
