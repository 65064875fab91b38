package redact

import (
	"regexp"
	"strings"
)

// This file tells what a value is by its look alone.

var (
	// commonWords are never taken for a password: constants, types, keywords and states.
	commonWords = newWordSet(`true false null nil none nullptr undefined yes off nan void iota
		string str bytes byte bytearray char text varchar int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr u8 u16 u32 u64
		i32 i64 usize float float32 float64 f32 f64 double long bool boolean number integer object any unknown never dict list map array
		struct interface func function lambda await async new yield typeof not self this value val data input raw args result
		key token pwd hash hashed bytes32 accepted rejected wrong done
		required optional enabled disabled empty unset missing invalid expired incorrect failed denied hidden masked redacted sensitive
		current-password new-password
		filtered default auto always prompt stdin env file files compat include omit same-origin read write bearer basic digest oauth
		utf8 utf-8 base64 sha1 sha256 sha512 md5 scram-sha-256 x509 oauth2 rsa ed25519 aes256 aws4-hmac-sha256`)
	// proseWords show that some words are a sentence.
	proseWords = newWordSet(`a an the is are was be been to of for in on at by as or and if it its no not with from that this you your
		must should can cannot may will has have when which used use enter please too do does
		option options flag flags argument parameter switch instead here reset changed updated field`)
)

// encodedBytes are those of hex, base64 and the tokens that are made of them.
var encodedBytes = newByteSet(alphanumeric + "+/=_-.~")

// leastGenerated is the length of the shortest key that is known by its look.
const leastGenerated = 16

// isGenerated reports whether text looks like a key that a program made up.
func isGenerated(text string) bool {
	if len(text) < leastGenerated || blanks.any(text) {
		return false
	}
	return looksRandom(text) || hexDigits.all(text) && digits.any(text) && letters.any(text)
}

// looksRandom reports whether text changes between digits, small letters and capitals more often than words do.
func looksRandom(text string) bool {
	const leastChanges, mostBytesPerChange = 3, 5
	changes := 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if digits.has(a) && letters.has(b) || letters.has(a) && digits.has(b) || smalls.has(a) && capitals.has(b) {
			changes++
		}
	}
	return changes >= leastChanges && changes*mostBytesPerChange >= len(text) && !isCamelCase(text)
}

var vowels = newByteSet("aeiouyAEIOUY")

// isCamelCase reports whether text is mostly words that can be spoken, as testRSA2048Certificate is.
func isCamelCase(text string) bool {
	if !capitals.any(text[1:]) { // a capital at the start shows nothing
		return false
	}
	spoken := 0
	for rest := text; rest != ""; {
		var word string
		if rest, word = cutLastWord(rest); len(word) >= 3 && smalls.any(word) && canBeSpoken(word) {
			spoken += len(word)
		}
	}
	return 5*spoken >= 3*len(text)
}

// canBeSpoken reports whether a word has a vowel, and never goes on for long without one.
func canBeSpoken(word string) bool {
	const mostConsonants = 3
	for from := 0; from < len(word); {
		to := vowels.find(word, from)
		if to-from > mostConsonants {
			return false
		}
		from = to + 1
	}
	return vowels.any(word)
}

// isScrambled reports whether text is a generated password with signs in it, which can start like code by chance.
// Most of its bytes are then of another class than the one before.
func isScrambled(text string) bool {
	const least, long = 10, 32
	isLong := len(text) >= long && digits.any(text) // as Django's keys are, which have no capitals
	if len(text) < least || !smalls.any(text) || !capitals.any(text) && !isLong || blanks.any(text) || quotes.any(text) {
		return false
	}
	changes := 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if digits.has(a) != digits.has(b) || letters.has(a) != letters.has(b) || smalls.has(a) && capitals.has(b) {
			changes++
		}
	}
	return 2*changes >= len(text)-1 || isLong && 5*changes >= 2*len(text)
}

// isMixed reports whether text has more to it than the letters and the punctuation of a name, as "hunter2" and "p@ss" do.
func isMixed(text string) bool {
	return letters.any(text) && (digits.any(text) || strings.ContainsAny(text, "!@#$%^&*+=~") || looksRandom(text))
}

var number = regexp.MustCompile(`^-?(?:0[xX][[:xdigit:]_]{1,19}|[\^~>=]+\d[\d.]*|[\d_.,]+[a-zA-Z]{0,2}|` +
	`#[[:xdigit:]]{6}|\d\*[<(]?[a-z]+|\d+\.\d+\.\d+\(.*)$`)

// isNumber reports whether text is like 0x1f, ^5.0.1, a version in pnpm's lock file, 30s, the colour #f8f8f2, or 1*tchar in a grammar.
func isNumber(text string) bool {
	return (text[0] == '#' || digits.any(head(text, 3))) && number.MatchString(text)
}

var (
	// A template is a value's whole text, or the start of it up to a blank.
	template = regexp.MustCompile(`^(?:` +
		`\$(?:env:)?[A-Za-z_][\w.]*(?:(?:->|[$:/\[-]).*)?|\$[\d@*]` + // $PASSWORD, $this->password, $1
		`|[$#%]\{.*|\$\$?\(.*|\{[{%].*|\{[\w.:!\[\]'"()]*\}?|\\\(.*` + // ${x}, $(x), {{ x }}, {x}, Swift's \(x)
		`|%[-+#.\d]*[a-z](?:[^[:alnum:]].*)?|%[(\[].*|%\w+%|@\w+@|__\w+__` + // %s, %(x)s, %X%, @X@, __X__
		`|<[%?].*|<[\w |/.-]*>?|<<[-~\w'"]*|\[[\w -]*\]?|\([\w -]*\)?|![A-Za-z][a-z]+` + // <x>, [x], (x), YAML's !Ref
		`)$`)
	// An insertion is a placeholder anywhere in a value. Fewer kinds count there, since a password may hold any sign.
	insertion = regexp.MustCompile(`[$#]\{[\w.]+[}:\[(]|\{\{ ?[\w.]|\$\([a-z]+[ )]|\{[a-z_.]+\}` +
		`|[^[:alnum:]]%[sv]\b|[^[:alnum:]$]\$[A-Z_]{3,}$`)
)

// isPlaceholder reports whether text stands for a secret, or for one that has been masked already.
func isPlaceholder(text string) bool {
	text = strings.TrimLeft(head(text, window), `\`)
	switch {
	case strings.Trim(text, "*xX.•…-_?#") == "", strings.Contains(text, Label), strings.Contains(text, ShortLabel+"*"),
		strings.HasSuffix(text, "...") && len(text) < leastGenerated:
		return true
	case hasPrefixFold(text, "your") && strings.ContainsAny(text, "_- "), hasSuffixFold(text, "_here"), hasSuffixFold(text, "-here"):
		return !digits.any(text)
	case !strings.ContainsAny(text, "$#%{(<[@!_"):
		return false
	case isScrambled(text) && !strings.HasPrefix(text, "${"):
		return false
	}
	return !alphanumerics.has(text[0]) && template.MatchString(text) || strings.ContainsAny(text, "${%") && insertion.MatchString(text)
}

// isMetavariable reports whether text is a word in capitals, as a program's help writes a flag's value.
func isMetavariable(text string) bool { return variableBytes.all(text) && !digits.any(text) }

var fileExtensions = newWordSet("pem key crt pub json yaml yml txt env conf toml p12 pfx jks gpg asc enc go py js ts sh html")

// isLocation reports whether text is a path or a URL.
func isLocation(text string) bool {
	if scheme := letters.skip(text, 0); strings.HasPrefix(text[scheme:], "://") || scheme == 1 && strings.HasPrefix(text[1:], `:\`) {
		return true
	}
	if text[0] == '/' { // which base64 can start with too
		first, _, _ := strings.Cut(text[1:], "/")
		isBase64 := base64Bytes.all(text) && capitals.any(text) && len(text) >= leastGenerated && !isCamelCase(text)
		return smalls.all(first) && len(first) > 2 || first == "Users" || !isBase64 && !looksRandom(text)
	}
	dot := strings.LastIndexByte(text, '.')
	return hasAnyPrefix(text, "./", "../", "~/", `.\`, "arn:") || dot > 0 && fileExtensions.has(text[dot+1:])
}

var selectorBytes = newByteSet(alphanumeric + "_.:?$>-")

// isCall reports whether text starts like f(x), a[i], T{} or List<T>.
func isCall(text string) bool {
	text = strings.TrimLeft(text, "&*!-")
	end := selectorBytes.skip(text, 0)
	callee, rest := text[:end], strings.TrimPrefix(text[end:], "!")
	opens := hasAnyPrefix(rest, "(", "[", "{") || strings.HasPrefix(rest, "<") && strings.ContainsAny(rest, ">,")
	if !opens || strings.ContainsAny(rest, "#@^~") && !quotes.any(rest) {
		return false
	}
	if len(rest) == 1 || quotes.has(rest[1]) || strings.Contains(rest, "]byte") {
		return true
	}
	// A generated password may have a bracket in it too.
	endsLikeCode := strings.ContainsAny(tail(text, 1), ")]}>")
	return !isScrambled(text) && !looksRandom(callee) && (endsLikeCode || strings.ContainsAny(callee, "._") || !isMixed(callee))
}

// isSelector reports whether text is like self.password, Config::TOKEN or cfg->key.
func isSelector(text string) bool {
	hasDot := strings.Contains(text, ".") || strings.Contains(text, "::") || strings.Contains(text, "->")
	return hasDot && selectorBytes.all(text) && !digits.has(text[0]) && !digits.has(byteAt(text, strings.LastIndexByte(text, '.')+1))
}

var (
	// typeName matches a name such as OAuth2Token, whose digit would otherwise make it look like a password.
	typeName = regexp.MustCompile(`^[A-Z][A-Za-z]+\d{1,3}(Token|Hash|Key|String|Str|Bytes|Credentials?)$`)
	// description matches strings that are about a field: a CSS selector, and rules such as "required|min:8".
	description = regexp.MustCompile(`^[#.][a-z]+(-[a-z]+)+$|^(required|nullable|sometimes)\|`)
)

// isSentence reports whether some words are a message or a description, rather than a passphrase.
func isSentence(text string) bool {
	if hasAnySuffix(text, ":", " ", ".", "?") || text[0] == ' ' {
		return true
	}
	for word := range strings.SplitSeq(text, " ") {
		if proseWords.has(word) || commonWords.has(word) || (capitals.has(text[0]) || text[0] == '%') && mentionsSecret(word) {
			return true
		}
	}
	return false
}

// sameWords reports whether text only repeats the end of a name, as in accessToken = "access_token" or self.password = password.
func sameWords(text, name string) bool {
	name = name[strings.LastIndexByte(name, '.')+1:]
	words := 0
	for ; letters.any(text); words++ {
		var a, b string
		text, a = cutLastWord(text)
		if name, b = cutLastWord(name); !strings.EqualFold(a, b) {
			return false
		}
	}
	return words > 1 || !letters.any(name)
}
