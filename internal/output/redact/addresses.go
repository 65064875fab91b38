package redact

import (
	"regexp"
	"strings"
)

var (
	authorityEnds = newByteSet(" \t/\"")
	wordEnds      = newByteSet(" \t\"")
	notInUser     = newByteSet("',?<>[")
	afterPort     = newByteSet(`/?#',;|)]\`)
	// A generated password may hold a slash. In other schemes than these, that would start a path.
	databaseSchemes = []string{"postgres", "mysql", "mongodb", "redis", "amqp"}
	schemeBytes     = newByteSet(alphanumeric + "+")
)

// urlPassword masks the password in scheme://user:password@host, or a token that stands in place of both.
func (s *scan) urlPassword(at int) {
	from := at + len("://")
	end := authorityEnds.find(s.line, from)
	n := strings.LastIndexByte(s.line[from:end], '@')
	if n < 0 && hasAnyPrefix(s.line[schemeBytes.skipBack(s.line, at):at], databaseSchemes...) {
		rest := head(s.line[from:], window)
		n = strings.IndexByte(rest[:wordEnds.find(rest, 0)], '@')
	}
	if n >= 0 {
		end = from + n
	} else if !s.isCutShort(s.row, end) {
		return
	}
	user, password, hasPassword := strings.Cut(s.line[from:end], ":")
	port := digits.skip(password, 0)
	switch {
	case notInUser.any(user), strings.Contains(user, "/"), strings.HasPrefix(s.line[end:], "@sha256:"): // an image's tag and digest
	case port > 0 && afterPort.has(byteAt(password, port)) && (n < 0 || !isGenerated(password)), n < 0 && port == len(password):
	case hasPassword && password != "" && !isPlaceholder(password) && !isJoinedInCode(password):
		s.mask(end-len(password), end)
	case n >= 0 && isGenerated(user) && !isPlaceholder(user):
		s.mask(from, from+len(user))
	}
}

// isJoinedInCode reports whether text is the middle of an expression such as 'db://me:'+password+'@host'.
func isJoinedInCode(text string) bool {
	return quotes.has(text[0]) && quotes.has(text[len(text)-1])
}

var (
	dataSourceStarts = newByteSet(" \t\"'`=(")
	grepPrefix       = regexp.MustCompile(`^(?:[^:]*:)?\d+:`)
)

// dataSourcePassword masks the password in user:password@tcp(host), which is how Go's MySQL driver takes it.
func (s *scan) dataSourcePassword(at int) {
	from := at
	for from > 0 && !dataSourceStarts.has(s.line[from-1]) {
		from--
	}
	from += len(grepPrefix.FindString(head(s.line[from:at], window)))
	if _, password, _ := strings.Cut(s.line[from:at], ":"); password != "" && !isPlaceholder(password) {
		s.mask(at-len(password), at)
	}
}

// curlUser masks the password in a line of .curlrc, such as user = "bob:x". A plain word there may be the group of a server's user.
func (s *scan) curlUser(at int) {
	v := readWord(s.line, at+len("user = "))
	user, password, _ := strings.Cut(head(s.line[v.from:v.to], window), ":")
	if nameBytes.all(strings.ReplaceAll(user, "@", "")) && isMixed(password) && !hasAnyPrefix(password, ":", "//") {
		s.maskUserAndPassword(v)
	}
}

// bundlerSetting matches the name under which Bundler keeps the credentials for a host, such as BUNDLE_GEMS__EXAMPLE__COM.
var bundlerSetting = regexp.MustCompile(`^BUNDLE_\w+__(COM|ORG|NET|IO|DEV)(: |=)`)

// bundlerHost masks the credentials that Bundler keeps for a host.
func (s *scan) bundlerHost(at int) {
	if name := bundlerSetting.FindString(head(s.line[at:], maxName)); name != "" {
		s.maskUserAndPassword(readWord(s.line, at+len(name)))
	}
}

// maskUserAndPassword masks the password in a value such as user:password, or a key that stands for both.
func (s *scan) maskUserAndPassword(v value) {
	s.maskedTo = max(s.maskedTo, s.maskArgument(program{afterUser: ":"}, s.row, v))
}

// pgpassEntry masks the last field of host:port:database:user:password.
func (s *scan) pgpassEntry() {
	const fields, grepFields = 5, 2 // grep may put a file's name and a line's number in front
	if strings.Count(s.line, ":") < fields-1 {
		return
	}
	line := strings.TrimRight(s.line, " \t")
	entry := line[strings.LastIndexByte(line, ' ')+1:]
	entry = entry[strings.LastIndexByte(entry, '\t')+1:]
	for range grepFields + 1 {
		host, rest, _ := strings.Cut(entry, ":")
		port, fromDatabase, _ := strings.Cut(rest, ":")
		database, fromUser, _ := strings.Cut(fromDatabase, ":")
		user, password, _ := strings.Cut(fromUser, ":")
		if password == "" {
			return
		}
		isIPv6 := hexDigits.all(database) && hexDigits.all(user)
		isEntry := isPgpassHost(host) && isPgpassPort(port) && isPgpassName(database) && isPgpassName(user)
		if isEntry && !isIPv6 && !isPlaceholder(password) && !strings.HasPrefix(password, "*:") {
			s.mask(len(line)-len(password), len(line))
			return
		}
		entry = rest
	}
}

func isPgpassHost(field string) bool {
	field = strings.TrimLeft(field, "+-#")
	return field == "*" || nameBytes.all(field) && !digits.all(field)
}

func isPgpassPort(field string) bool {
	return field == "*" || digits.all(field) && (len(field) == 4 || len(field) == 5)
}

func isPgpassName(field string) bool {
	return field == "*" || letters.has(byteAt(field, 0)) && nameBytes.all(strings.ReplaceAll(field, "@", ""))
}
