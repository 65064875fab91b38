package redact

import "strings"

// nameHints are the texts, in any case, of which the name of a secret holds at least one.
const nameHints = "pass pwd _pw rootpw bindpw psk secret token key auth bearer " +
	"credential creds cookie session sig salt pepper mnemonic dockerconfig _pat"

// A kind says how much a name tells of its value.
type kind int

const (
	harmless kind = iota // MAX_TOKENS, PASSWORD_FILE
	inQuery              // key, sig: like vague in a URL's query, and harmless elsewhere
	vague                // STRIPE_KEY, auth: only a value that looks generated is a secret
	token                // GITHUB_TOKEN, but also a lexer's token: a plain word is a secret only where it cannot be code
	password             // DB_PASSWORD, api_key: even a plain word is a secret
)

// A name is an identifier, a setting's key or a flag, and its place in a line.
type name struct {
	text     string
	from, to int
	kind     kind
}

// isVariable reports whether the name is written like an environment variable.
func (n name) isVariable() bool { return variableBytes.all(n.text) }

var (
	// kinds has the words that make a name a secret's when they end it.
	kinds = map[string]kind{
		"password": password, "passwd": password, "passphrase": password, "passcode": password, "secret": password, "psk": password,
		"mnemonic": password, "apikey": password, "secretkey": password, "accesskey": password, "authtoken": password, "pwd": password,
		"requirepass": password, "masterauth": password, "storepass": password, "keypass": password, "sshpass": password,
		"dbpass": password, "rootpw": password, "bindpw": password,
		"token": token, "pass": token, "pw": token, "authorization": token, "privatekey": token, "privkey": token, "authkey": token,
		"bearer": token,
		"key":    vague, "auth": vague, "credential": vague, "credentials": vague, "creds": vague, "cookie": vague,
		"salt": vague, "pepper": vague, "keys": vague, "tokens": vague, "secrets": vague, "passwords": vague,
		"dockerconfigjson": vague, "session": vague, "pat": vague,
		"sig": inQuery, "signature": inQuery, "sessionid": inQuery, "jsessionid": inQuery,
	}
	// gluedEndings are those of kinds that are also found with nothing between them and the word before, as in PGPASSWORD.
	gluedEndings = []string{"password", "passwd", "secret", "apikey", "token"}

	// secretKeys say, in front of "key" or "token", that it is a credential.
	secretKeys = newWordSet(`api access secret auth oauth refresh bearer bot master encryption unseal account license admin client`)
	// generatedKeys say the same of "key", but are also common in code.
	generatedKeys = newWordSet(`private priv signing shared preshared session app service subscription deploy hmac jwt recovery`)
	// openKeys say, in front of "key" or "token", that it is no secret.
	openKeys = newWordSet(`public pub publishable site cache sort partition foreign idempotency host ssh gpg pgp row object map routing
		lookup page next continuation sync cancel cancellation s3 project`)
	// owners say, in front of "pass" or in a prompt, whose password it is.
	owners = newWordSet(`db database mysql postgres pg redis mongo smtp mail email ftp ldap user admin root default become ssh sudo
		enter new your current old confirm retype generated temporary initial client`)
	// switches start the name of something that is on or off, or is counted.
	switches = newWordSet(`no ask has is use show hide require skip need needs allow enable disable with without max min num total existing
		confirm forgot invalid wrong`)
	// variants may follow the word that matters, as in SECRET_KEY_BASE and client-key-data.
	variants = newWordSet(`value val data base b hex plain raw string str text hash prod production dev staging test live old new v`)
	// aspects end the name of something that is only about a secret.
	aspects = newWordSet(`file path dir url uri endpoint name names id ids type kind length len size count limit ttl timeout expiry
		expires at header field prefix pattern regex policy method mode provider ref arn version accessor fingerprint digest sha sum
		checksum sock pos index label error algorithm format user username host domain issuer scope manager store backend engine
		subject template message hint prompt enabled required rounds project region bucket`)
)

// kindOf classifies a name. wordBefore is the word in front of it, which counts in prose such as "Unseal Key".
func kindOf(text, wordBefore string) kind {
	rest, last := cutLastWord(text)
	for rest != "" && variants.has(last) {
		rest, last = cutLastWord(rest)
	}
	k := kindOfWord(last)
	_, previous := cutLastWord(rest)
	if k == harmless {
		return kindByEarlierWord(rest, previous, last)
	}
	isAlone := previous == ""
	if isAlone {
		previous = wordBefore
	}
	isKey, isToken := isFold(last, "key"), isFold(last, "token")
	switch {
	case text == "PWD", (isKey || isToken || hasPrefixFold(last, "keys")) && openKeys.has(previous):
		return harmless
	case !isAlone && switches.has(firstWord(text)):
		return min(k, vague)
	case (isKey || isToken) && secretKeys.has(previous), isFold(last, "pass") && !isAlone && owners.has(previous):
		return password
	case isKey && generatedKeys.has(previous):
		return token
	case isAlone && (isKey && text != "KEY" || k == vague && !capitals.all(text) && (last == "keys" || hasPrefixFold(last, "session"))):
		return inQuery
	}
	return k
}

func kindOfWord(word string) kind {
	if k := lookUp(kinds, word); k != harmless {
		return k
	}
	for _, ending := range gluedEndings {
		if hasSuffixFold(word, ending) {
			return kinds[ending]
		}
	}
	return harmless
}

// kindByEarlierWord classifies a name such as API_KEY_STRIPE, given all but its last word, and its last two words.
func kindByEarlierWord(rest, previous, last string) kind {
	if isFold(previous, "secret") && isFold(last, "id") { // Vault's AppRole
		return vague
	}
	if aspects.has(last) {
		return harmless
	}
	for rest = rest[strings.LastIndexByte(rest, '.')+1:]; rest != ""; {
		var word string
		rest, word = cutLastWord(rest)
		_, before := cutLastWord(rest)
		switch k := kindOfWord(word); {
		case k == password && !smalls.any(word) && before != "" && word == previous:
			return token
		case k >= token, isFold(word, "key") && secretKeys.has(before):
			return vague
		}
	}
	return harmless
}

// cutLastWord splits a name before its last word, whether it is in snake_case, kebab-case or camelCase. It drops any digits.
func cutLastWord(text string) (rest, word string) {
	to := len(text)
	for to > 0 && !letters.has(text[to-1]) {
		to--
	}
	from := smalls.skipBack(text, to)
	if from == to {
		from = capitals.skipBack(text, to)
	} else if capitals.has(byteAt(text, from-1)) {
		from--
	}
	return text[:from], text[from:to]
}

func firstWord(text string) string {
	text = text[letters.find(text, 0):]
	if end := capitals.skip(text, 0); end > 1 {
		return text[:end]
	}
	return text[:smalls.skip(text, min(1, len(text)))]
}

// mentionsSecret reports whether any word of text is one that names secrets, as in a variable's name or a message.
func mentionsSecret(text string) bool {
	for text != "" {
		var word string
		if text, word = cutLastWord(text); lookUp(kinds, word) != harmless {
			return true
		}
	}
	return false
}
