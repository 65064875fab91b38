package output

import "unicode/utf8"

// Head returns the longest start of text, in whole characters, within n bytes.
func Head(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// Shorten cuts text to n bytes, and adds an ellipsis if anything was left off.
func Shorten(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return Head(text, n) + "…"
}

// tail returns the longest end of text, in whole characters, within n bytes.
func tail(text string, n int) string {
	i := max(len(text)-n, 0)
	for i < len(text) && !utf8.RuneStart(text[i]) {
		i++
	}
	return text[i:]
}
