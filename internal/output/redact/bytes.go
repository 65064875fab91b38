package redact

import "strings"

// A byteSet is a class of bytes. The rules use these where a regular expression would be too slow.
type byteSet [256]bool

func newByteSet(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

const (
	lowerCase    = "abcdefghijklmnopqrstuvwxyz"
	upperCase    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	decimal      = "0123456789"
	alphanumeric = lowerCase + upperCase + decimal
)

var (
	smalls          = newByteSet(lowerCase)
	capitals        = newByteSet(upperCase)
	letters         = newByteSet(lowerCase + upperCase)
	digits          = newByteSet(decimal)
	hexDigits       = newByteSet(decimal + "abcdefABCDEF")
	alphanumerics   = newByteSet(alphanumeric)
	identifierBytes = newByteSet(alphanumeric + "_")
	variableBytes   = newByteSet(upperCase + decimal + "_")
	nameBytes       = newByteSet(alphanumeric + "_-.")
	base64Bytes     = newByteSet(alphanumeric + "+/=")
	blanks          = newByteSet(" \t")
	quotes          = newByteSet("\"'`")
	fillers         = newByteSet(string([]byte{filler, blockFiller}))
)

func (set *byteSet) has(c byte) bool { return set[c] }

// skip returns the end of the run of members that starts at from.
func (set *byteSet) skip(s string, from int) int {
	for from < len(s) && set[s[from]] {
		from++
	}
	return from
}

// skipBack returns the start of the run of members that ends at to.
func (set *byteSet) skipBack(s string, to int) int {
	for to > 0 && set[s[to-1]] {
		to--
	}
	return to
}

// find returns the index of the first member at or after from, or len(s) if there is none.
func (set *byteSet) find(s string, from int) int {
	for from < len(s) && !set[s[from]] {
		from++
	}
	return from
}

func (set *byteSet) all(s string) bool { return set.skip(s, 0) == len(s) }
func (set *byteSet) any(s string) bool { return set.find(s, 0) < len(s) }

// byteAt returns s[i], or a line feed if i is outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return '\n'
	}
	return s[i]
}

// head and tail return at most n bytes of s.
func head(s string, n int) string { return s[:min(n, len(s))] }
func tail(s string, n int) string { return s[max(len(s)-n, 0):] }

// lastWord returns the letters that s ends with, ignoring one space after them.
func lastWord(s string) string {
	s = tail(strings.TrimSuffix(s, " "), maxWord)
	return s[letters.skipBack(s, len(s)):]
}

// maxWord is the length of the longest word that is looked up.
const maxWord = 24

// A wordSet holds words in lower case, and finds them in any case.
type wordSet map[string]bool

func newWordSet(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (set wordSet) has(word string) bool { return lookUp(set, word) }

// lookUp returns the entry for a word in lower case, without allocating.
func lookUp[V any](entries map[string]V, word string) (entry V) {
	if word == "" || len(word) > maxWord {
		return entry
	}
	var lower [maxWord]byte
	for i := range len(word) {
		lower[i] = toLower(word[i])
	}
	return entries[string(lower[:len(word)])]
}

// isFold reports whether s is lower in any case. Only ASCII has cases here.
func isFold(s, lower string) bool {
	if len(s) != len(lower) {
		return false
	}
	for i := range len(s) {
		if toLower(s[i]) != lower[i] {
			return false
		}
	}
	return true
}

func hasPrefixFold(s, lower string) bool { return isFold(head(s, len(lower)), lower) }
func hasSuffixFold(s, lower string) bool { return isFold(tail(s, len(lower)), lower) }

func toLower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if byteAt(s, 0) == prefix[0] && strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func hasAnySuffix(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if byteAt(s, len(s)-1) == suffix[len(suffix)-1] && strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}
