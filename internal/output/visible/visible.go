// Package visible spells out the characters that would make a text look other than it is.
//
// Those are controls, line separators, the marks that change the direction of writing, and all others that take no room.
// The few of them that a script or an emoji needs are left alone where they have that use.
package visible

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	nonJoiner = '\u200c'
	joiner    = '\u200d'
	asEmoji   = '\ufe0f' // has the character before it drawn as an emoji
	keycap    = '\u20e3'
	blackFlag = '\U0001f3f4'
)

// regionalFlag matches the flags of England, Scotland and Wales, which are spelt in invisible letters.
var regionalFlag = regexp.MustCompile(`^\x{1f3f4}\x{e0067}\x{e0062}` +
	`(\x{e0065}\x{e006e}\x{e0067}|\x{e0073}\x{e0063}\x{e0074}|\x{e0077}\x{e006c}\x{e0073})\x{e007f}`)

// joiningScripts are those whose spelling uses the joiner and the non-joiner.
var joiningScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati,
	unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer,
}

// Line returns text on one line, with escapes such as \n and \u202e.
func Line(text string) string { return escape(text, spell) }

// Lines returns text with escapes such as \r and \u202e, but keeps its line feeds and tabs.
func Lines(text string) string {
	return escape(text, func(char string) string {
		if char == "\n" || char == "\t" {
			return char
		}
		return spell(char)
	})
}

// JSON returns JSON that means the same as text, using JSON's own escapes.
func JSON(text string) string {
	return escape(text, func(char string) (escaped string) {
		if char[0] < ' ' { // in JSON, that can only be white space between values
			return char
		}
		for _, unit := range utf16.Encode([]rune(char)) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})
}

func spell(char string) string { return strings.Trim(strconv.QuoteToASCII(char), `"`) }

// escape replaces each character that misleads, and each byte that is not UTF-8, with what with returns for it.
func escape(text string, with func(char string) string) string {
	var b strings.Builder
	var before rune // the last character, or zero if that was replaced
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == blackFlag {
			size = max(size, len(regionalFlag.FindString(text)))
		}
		after, _ := utf8.DecodeRuneInString(text[size:])
		if r == utf8.RuneError && size == 1 || isInvisible(r) && !isNeeded(before, r, after) {
			b.WriteString(with(text[:size]))
			r = 0
		} else {
			b.WriteString(text[:size])
		}
		before, text = r, text[size:]
	}
	return b.String()
}

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	if unicode.Is(unicode.Prepended_Concatenation_Mark, r) { // these format characters are drawn
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// isNeeded reports whether an invisible character shapes its neighbours.
func isNeeded(before, r, after rune) bool {
	switch {
	case before < utf8.RuneSelf:
		return r == asEmoji && after == keycap && strings.ContainsRune("#*0123456789", before)
	case r == joiner && (before == asEmoji || isEmoji(before)):
		return isEmoji(after)
	case isInvisible(before):
		return false
	case r == joiner, r == nonJoiner:
		return unicode.In(before, joiningScripts...) || unicode.IsMark(before) && unicode.In(after, joiningScripts...)
	}
	return unicode.Is(unicode.Variation_Selector, r)
}

// isEmoji also takes in other symbols, and the emoji that are newer than Go's tables.
func isEmoji(r rune) bool {
	return '\U0001f000' <= r && r <= '\U0001faff' || r >= utf8.RuneSelf && r != utf8.RuneError && unicode.IsSymbol(r)
}
