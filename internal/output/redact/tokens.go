package redact

import "strings"

// A tokenFormat is a kind of secret that is known by how it starts, whatever is beside it.
type tokenFormat struct {
	prefixes string // separated by spaces
	body     *byteSet
	least    int // the length of the shortest body
	// alone is set if the prefix also occurs inside words, as "sk-" does in "task-list", and so counts only at the start of one.
	alone bool
	// check, if set, has the last word on a body that is long enough.
	check func(body string) bool
}

var (
	urlSafeBytes = newByteSet(alphanumeric + "_-")
	pathBytes    = newByteSet(alphanumeric + "_-/")
)

var tokenFormats = []tokenFormat{
	{prefixes: "AKIA ASIA ABIA ACCA", body: newByteSet(upperCase + decimal), least: 16, alone: true, check: isAWSKeyID},
	{prefixes: "AIza", body: urlSafeBytes, least: 35, alone: true},
	{prefixes: "ya29.", body: nameBytes, least: 30},
	{prefixes: "GOCSPX- pypi-AgE dckr_pat_", body: urlSafeBytes, least: 24},
	{prefixes: "ghp_ gho_ ghu_ ghs_ ghr_ dop_v1_ shpat_", body: alphanumerics, least: 30},
	{prefixes: "github_pat_", body: identifierBytes, least: 22},
	{prefixes: "glpat- gldt- glrt- glptt-", body: nameBytes, least: 20},
	{prefixes: "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or- hvs. hvb.", body: urlSafeBytes, least: 20, alone: true},
	{prefixes: "sk- npm_ hf_ gsk_ xai-", body: alphanumerics, least: 32, alone: true},
	{prefixes: "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", body: alphanumerics, least: 16},
	{prefixes: "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-", body: urlSafeBytes, least: 11, check: startsWithDigit},
	{prefixes: "hooks.slack.com/services/ discord.com/api/webhooks/", body: pathBytes, least: 20},
	{prefixes: "SG.", body: nameBytes, least: 61, alone: true, check: digits.any},
	{prefixes: "AGE-SECRET-KEY-1", body: alphanumerics, least: 50},
	{prefixes: "eyJ", body: nameBytes, least: 17, check: isJWT},
}

func isAWSKeyID(body string) bool      { return len(body) == 16 }
func startsWithDigit(body string) bool { return digits.has(body[0]) }
func isJWT(body string) bool           { return strings.Contains(body, ".eyJ") }

// token masks a token whose prefix runs from at to bodyAt.
func (s *scan) token(format tokenFormat, at, bodyAt int) {
	if at < s.tokensTo || format.alone && !startsWord(s.line, at) {
		return
	}
	end := format.body.skip(s.line, bodyAt)
	body := strings.TrimRight(s.line[bodyAt:end], ".")
	whole := len(body) >= format.least && (format.check == nil || format.check(body))
	if !whole && (!s.isCutShort(s.row, end) || !looksRandom(body)) {
		if len(body) > window {
			s.tokensTo = end
		}
		return
	}
	if s.line[bodyAt-1] == '/' { // the address of a webhook is no secret
		at = bodyAt
	}
	s.mask(at, bodyAt+len(body))
}

// startsWord reports whether a word starts at a place. It may follow an escape, such as \n in JSON or %3D in a URL.
func startsWord(line string, at int) bool {
	return !alphanumerics.has(byteAt(line, at-1)) || followsEscape(line, at) || byteAt(line, at-3) == '%'
}

func followsEscape(line string, at int) bool {
	return byteAt(line, at-2) == '\\' && strings.IndexByte("nrt", line[at-1]) >= 0
}
