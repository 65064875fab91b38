package redact

import "strings"

// A candidate is a value that has a secret's name beside it.
type candidate struct {
	assignment
	text     string // at most a window of it
	quoted   bool
	after    string // the start of what follows it, with any closing quote
	cutShort bool   // there may be more of it to come
}

// isSecret reports whether the value is a secret, rather than code, a placeholder or prose.
func (c candidate) isSecret() bool {
	text, k := c.text, c.name.kind
	isPEM := strings.HasPrefix(text, "-----") // which has rules of its own
	if len(text) < len(ShortLabel) || c.form == inCall && !c.quoted || isPEM {
		return false
	}
	generated := isGenerated(text) || c.cutShort && encodedBytes.all(text) && looksRandom(text)
	if !generated && (k <= vague && !c.isUserAndPassword() || c.form == listed && !c.isWholeEntry()) {
		return false
	}
	switch {
	case isPlaceholder(text), isJoinedInCode(text), isLocation(text), !c.quoted && isCall(text), commonWords.has(text):
		return false
	case isNumber(text):
		return digits.all(text) && c.form != inCall && (k == password && len(text) >= 4 || c.form.isData() && len(text) >= 10)
	case !c.form.isData() && !c.quoted && identifierBytes.all(text) && mentionsSecret(text) && c.isInCode():
		return false
	case generated:
		return true
	case c.form == fallback:
		return isMixed(text) && !strings.Contains(text, " ") && c.isSecretString()
	case c.form.isData():
		return c.isSecretSetting()
	case k == token && (len(text) < 6 || !isMixed(text)) && !c.isVariableInData():
		return false
	case c.quoted:
		return c.isSecretString()
	}
	return c.isSecretWord()
}

// isUserAndPassword reports whether the value holds both, plainly as in BASIC_AUTH=bob:hunter2, or in base64 as Docker keeps them.
func (c candidate) isUserAndPassword() bool {
	isCredential := hasSuffixFold(c.name.text, "auth") || hasSuffixFold(c.name.text, "credentials")
	isBase64 := strings.HasSuffix(c.text, "=") && base64Bytes.all(c.text) || c.quoted && len(c.text)%4 == 0 && looksRandom(c.text)
	isPlain := (c.form == setting || c.form == flag) && (strings.Contains(c.text, ":") || isMixed(c.text))
	return isCredential && (isPlain || isBase64)
}

// isVariableInData reports whether it is an environment variable in a file such as compose.yaml, or in a table.
func (c candidate) isVariableInData() bool {
	return c.name.isVariable() && strings.Contains(c.name.text, "_") && (c.form == labelled || c.form == listed)
}

// isWholeEntry reports whether a name and a value with only blanks between them are all that their line, or their row of a table, holds.
func (c candidate) isWholeEntry() bool {
	if c.quoted { // SQL, and Ruby's settings
		return c.name.kind == password
	}
	isFirst := startsLine(c.before) || setters.has(lastWord(c.before))
	return c.name.text != "PASS" && isFirst && (c.style == cellStyle || withoutComment(c.after) == "")
}

// isSecretSetting judges a value whose form is not that of code.
func (c candidate) isSecretSetting() bool {
	switch text := c.text; {
	case c.quoted:
		isCaption := text == "Password" && strings.HasPrefix(c.after, "<")
		return !isCaption && !strings.HasPrefix(c.after, "`") // a shell runs that
	case c.form == flag:
		namesSecret := strings.HasPrefix(text, "id=") // docker build --secret
		return text[0] != '-' && !namesSecret && !isMetavariable(text) && !proseWords.has(text)
	case isSelector(text):
		dot := strings.LastIndexByte(text, '.') // there is none in a::b or a->b
		return dot < 0 || !mentionsSecret(text[dot:])
	}
	return !strings.HasPrefix(c.after, ",") || isMixed(c.text) || !mentionsSecret(c.text) // dict(SECRET_KEY=secret_key, DEBUG=True)
}

// isSecretString judges a value in quotes, which may as well be a message or the name of something.
func (c candidate) isSecretString() bool {
	text := c.text
	switch {
	case strings.Contains(text, " "):
		return !isSentence(text)
	case c.form == inCall:
		// The two strings may just be a list of names.
		return isMixed(text) && !variableBytes.all(text) || c.name.isVariable() && smalls.all(text) && !sameWords(text, c.name.text)
	case variableBytes.all(text) && strings.Contains(text, "_"), !alphanumerics.any(text), description.MatchString(text):
		return false
	}
	return !sameWords(text[strings.LastIndexByte(text, '/')+1:], c.name.text) // RESET_PASSWORD: "auth/resetPassword"
}

// declarations are keywords and types that come before a name only in code.
var declarations = newWordSet("var let const final val my our local static return if else while and or not string str int char auto")

// isInCode reports whether what is around a name and its value is that of source code.
func (c candidate) isInCode() bool {
	isField := hasAnyPrefix(c.name.text, "self.", "this.") || strings.HasPrefix(c.name.text, ".") && hasAnySuffix(c.before, "]", ")")
	isStatement := declarations.has(lastWord(c.before)) || (c.form == spaced || c.form == tight) && isIndented(c.before)
	return isField || isStatement || hasAnyPrefix(c.after, ",", ";", ")", "}}") || hasAnySuffix(c.before, "(", "$")
}

// isSecretWord judges a value that is not in quotes, in a form that source code has too.
func (c candidate) isSecretWord() bool {
	text, after := c.text, withoutComment(c.after)
	endsEntry := after == "" || quotes.has(after[0]) || after[0] == '\\' || c.style == cellStyle
	isInCode := c.isInCode()
	operand := strings.TrimRight(strings.TrimLeft(text, "&*!@-+:^"), "?!:.")
	switch {
	case strings.Contains(text, " "):
		return !isSentence(text) && c.name.isVariable() && !capitals.has(text[0])
	case isSelector(operand):
		return c.form == tight && !isInCode && !mentionsSecret(text)
	case commonWords.has(operand), c.form == labelled && typeName.MatchString(operand), !alphanumerics.any(text),
		!endsEntry && hasOperator(after):
		return false
	case isMixed(operand):
		return !isInCode || !identifierBytes.all(operand) || !isCamelCase(operand) && c.name.kind == password
	case operand != text && !strings.HasSuffix(text, "!"), isInCode:
		return false
	case c.form == tight:
		return !strings.Contains(text, "_") || !sameWords(text, c.name.text)
	case !endsEntry, sameWords(text, c.name.text), proseWords.has(text):
		return false
	}
	return c.isPlainPassword()
}

// isPlainPassword judges a word without digits that ends its line, such as "postgres". It may be a variable, a type or a message.
func (c candidate) isPlainPassword() bool {
	text := c.text
	switch {
	case c.isVariableInData():
		return !isCamelCase(text) || !mentionsSecret(text)
	case isCamelCase(text) && (len(text) < leastGenerated || mentionsSecret(text)):
		return false
	case variableBytes.all(text), capitals.has(text[0]) && (mentionsSecret(text) || c.form == listed):
		return false
	case c.form == spaced:
		return !strings.Contains(text, "_") && !smalls.any(lastWord(c.before))
	case c.form == listed: // .netrc, redis.conf, or a table
		isSetting := c.name.text == "password" || c.name.text == "requirepass" || c.name.text == "masterauth"
		return isSetting && !strings.ContainsAny(c.before, "#/*")
	}
	word := lastWord(c.before)
	return !smalls.any(word) || owners.has(word) || secretKeys.has(word) // not "failed to read password: timeout"
}

// commands often follow a variable on a command line, as in PGPASSWORD=postgres psql shop.
var commands = newWordSet(`psql pg_dump pg_restore createdb dropdb mysql make npm npx yarn pnpm node python python3 go cargo docker
	bash sh zsh env sudo ssh git curl java ruby rails bundle php pytest terraform kubectl restic borg ansible exec`)

var phraseBytes = newByteSet(alphanumeric + " !?.,_@*'")

// isPhrase reports whether the value is the first word of a password that has spaces in it, and runs to the end of the line.
func (c candidate) isPhrase() bool {
	if c.name.kind != password || c.quoted || !strings.HasPrefix(c.after, " ") || len(c.after) == window || !letters.any(c.text) {
		return false
	}
	rest := withoutComment(c.after)
	if len(rest) < 2 || !phraseBytes.all(c.text) || !phraseBytes.all(rest) || commonWords.has(c.text) || strings.Contains(rest, "  ") {
		return false
	}
	if c.style == lineStyle {
		next, _, _ := strings.Cut(rest[1:], " ")
		isCommand := commands.has(next) || isGenerated(c.text) || isMixed(c.text) && !isMixed(next)
		return !isCommand
	}
	phrase := c.text + rest
	isEntry := c.form == labelled || c.form == spaced || c.form == tight || c.isVariableInData()
	return isEntry && startsLine(c.before) && !strings.ContainsAny(c.before, "#/*") && strings.Count(phrase, " ") >= 2 &&
		smallsAndSpaces.all(phrase) && !isSentence(phrase)
}

var smallsAndSpaces = newByteSet(lowerCase + " ")

// isIndented reports whether a name that follows this text is indented as the statements of a function are.
func isIndented(before string) bool {
	afterNumber := digits.has(byteAt(before, len(before)-2)) // cat -n puts a tab there
	return strings.HasSuffix(before, "  ") || strings.HasSuffix(before, "\t") && !afterNumber || strings.HasSuffix(before, ", ")
}

// hasOperator reports whether text goes on with an expression.
func hasOperator(after string) bool {
	return hasAnyPrefix(after, " + ", " - ", " * ", " / ", " % ", " ?", " |", " &", " =", " !=", " <", " {", " if ", " or ")
}
