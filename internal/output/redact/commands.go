package redact

import (
	"slices"
	"strings"
)

// A program takes a secret after a flag whose name does not say so, as mysql does after -p.
type program struct {
	names string // separated by commas
	// flags come before the secret. With none, the secret is the first argument.
	flags []string
	// attached is set if the flag takes a value only with no space between them.
	attached bool
	// afterUser, if set, separates the secret from a user's name in front of it.
	afterUser string
	// beforeHost, if set, separates the secret from a host's name after it.
	beforeHost string
	// last is set if the secret is the command's last argument, given a cluster with the first flag in it.
	last bool
	// clustered is set if the first flag may end a cluster, as -u does in -sSu.
	clustered bool
	// runsAnother is set if the program's own flags are followed by another command.
	runsAnother bool
}

var programs = [...]program{
	{names: "mysql,mysqldump,mysqladmin,mysqlimport,mysqlcheck,mysqlsh", flags: []string{"-p"}, attached: true},
	{names: "mariadb,mariadb-dump,mariadb-admin,7z a,7z x,7z e,unrar", flags: []string{"-p"}, attached: true},
	{names: "mongo,mongosh,mongodump,mongorestore,mongoexport,mongoimport,cqlsh,cypher-shell", flags: []string{"-p"}},
	{names: "docker login,podman login,nerdctl login,skopeo login,registry login", flags: []string{"-p"}},
	{names: "acr login,az login,oc login,cf login,twine upload", flags: []string{"-p"}},
	{names: "sshpass", flags: []string{"-p"}, runsAnother: true},
	{names: "redis-cli,valkey-cli,redis-benchmark", flags: []string{"-a", "--pass", "AUTH", "auth"}},
	{names: "sqlcmd,bcp,zip,unzip,ipmitool", flags: []string{"-P"}},
	{names: "ldapsearch,ldapadd,ldapmodify,ldapdelete,ldapwhoami,add-generic-password,add-internet-password", flags: []string{"-w"}},
	{names: "ssh-keygen", flags: []string{"-N"}},
	{names: "openssl enc", flags: []string{"-k"}},
	{names: "gh secret set", flags: []string{"-b", "--body"}},
	{names: "curl,curl.exe", flags: []string{"-u", "-U", "--user", "--proxy-user"}, afterUser: ":", clustered: true},
	{names: "curl,curl.exe", flags: []string{"-b"}, afterUser: "="},
	{names: "http,https", flags: []string{"-a", "--auth"}, afterUser: ":"},
	{names: "smbclient,rpcclient", flags: []string{"-U", "--user"}, afterUser: "%"},
	{names: "sqlplus,sqlldr,expdp,impdp", afterUser: "/", beforeHost: "@"},
	{names: "htpasswd", flags: []string{"-b"}, last: true},
	{names: "vault login,operator unseal"},
}

var (
	beforeProgram = newByteSet("\n \t\"'`(;|&:+-")
	commandEnds   = newByteSet(";|&>)#")
)

// arguments masks the secret among the arguments of one of the programs, whose name runs from at to end.
func (s *scan) arguments(index, at, end int) {
	before := s.line[:at]
	isCommand := beforeProgram.has(byteAt(s.line, at-1)) || strings.HasSuffix(before, "bin/")
	if !isCommand || byteAt(s.line, end) != ' ' || strings.HasSuffix(before, "-name ") || at < s.argumentsTo[index] {
		return
	}
	var continues bool
	s.argumentsTo[index], continues = s.argumentsOn(programs[index], s.row, end)
	for row := s.row + 1; continues && row < min(s.row+Margin, len(s.lines)); row++ {
		_, continues = s.argumentsOn(programs[index], row, s.sharedPrefix(row))
	}
}

// argumentsOn goes through the arguments on one line. It returns where it stopped, and whether the command goes on in the next line.
func (s *scan) argumentsOn(p program, row, from int) (end int, continues bool) {
	line := s.lines[row]
	for from = blanks.skip(line, from); from < len(line); from = blanks.skip(line, end) {
		end = endOfArgument(line, from)
		argument := line[from:end]
		if at, ok := p.valueAt(line, from, end); ok {
			return max(end, s.maskArgument(p, row, readWord(line, at))), false
		}
		endsCommand := slices.Contains([]string{"|", "||", "&&"}, argument) || strings.HasSuffix(argument, ";")
		if endsCommand || p.runsAnother && argument[0] != '-' {
			return end, false
		}
	}
	return len(line), strings.HasSuffix(line, `\`)
}

// endOfArgument returns the place of the first blank that is outside quotes.
func endOfArgument(line string, from int) int {
	for ; from < len(line) && !blanks.has(line[from]); from++ {
		if quotes.has(line[from]) {
			from += 1 + strings.IndexByte(line[from+1:], line[from])
		}
	}
	return from
}

// valueAt returns where the secret starts, if line[from:to] is the argument that brings it.
func (p program) valueAt(line string, from, to int) (at int, ok bool) {
	argument := line[from:to]
	if p.last {
		if argument[0] != '-' || !letters.all(argument[1:]) || !strings.Contains(argument, p.flags[0][1:]) {
			return 0, false
		}
		line, count := head(line, to+window), 0
		for from = blanks.skip(line, to); from < len(line) && !commandEnds.has(line[from]); from = blanks.skip(line, to) {
			at, to, count = from, endOfArgument(line, from), count+1
		}
		return at, count > 1 // a user's name comes first
	}
	if p.clustered && argument[0] == '-' && letters.all(argument[1:]) && strings.HasSuffix(argument, p.flags[0][1:]) {
		argument = p.flags[0]
	}
	for _, flag := range p.flags {
		rest, ok := strings.CutPrefix(argument, flag)
		switch {
		case ok && rest == "" && !p.attached:
			at = blanks.skip(line, to)
			return at, byteAt(line, at) != '-'
		case ok && strings.HasPrefix(rest, "="):
			return from + len(flag) + 1, true
		case ok && rest != "" && len(flag) == len("-p"):
			return from + len(flag), true
		}
	}
	return from, p.flags == nil && argument[0] != '-'
}

var portMappingBytes = newByteSet(decimal + ":.")

func readWord(line string, at int) value { return readValue(line, at, wordStyle, len(line)) }

// maskArgument masks the secret in one of a program's arguments, and returns where the secret ends.
func (s *scan) maskArgument(p program, row int, v value) (end int) {
	line := s.lines[row]
	if host := strings.LastIndex(line[v.from:v.to], p.beforeHost); p.beforeHost != "" && host >= 0 {
		v.to = v.from + host
	}
	text := line[v.from:v.to]
	if p.afterUser != "" {
		user, password, _ := strings.Cut(text, p.afterUser)
		if text = password; password == "" && isGenerated(user) && !isLocation(user) { // an API key in place of the user's name
			text, v.to = user, v.from+len(user)
		}
	}
	isPortMapping := strings.Contains(text, ":") && portMappingBytes.all(text) // docker run mysql -p3306:3306
	switch {
	case text == "", isPlaceholder(text), isPortMapping, isMetavariable(text), !v.quoted && commonWords.has(text):
	case p.beforeHost != "" && hasAnyPrefix(line[v.from:], p.afterUser): // sqlplus /nolog
	case p.flags != nil || p.afterUser != "" || isGenerated(text) && !strings.Contains(strings.TrimRight(text, "="), "="):
		s.maskOn(row, v.to-len(text), v.to)
	}
	return v.to
}

// secureString masks the string that follows PowerShell's ConvertTo-SecureString.
func (s *scan) secureString(at int) {
	at += len("ConvertTo-SecureString ")
	if strings.HasPrefix(s.line[at:], "-String ") {
		at += len("-String ")
	}
	s.maskString(at)
}

// sqlPassword masks the string that follows IDENTIFIED BY.
func (s *scan) sqlPassword(at int) {
	if capitals.has(s.line[at]) || strings.Contains(tail(s.line[:at], window), "user ") { // and so it is not prose
		s.maskString(at + len("identified by "))
	}
}

// maskString masks a password that starts at a place, if it is in quotes.
func (s *scan) maskString(at int) {
	if quotes.has(byteAt(s.line, at)) {
		s.maskValue(s.row, at, assignment{name: name{kind: password}, form: setting})
	}
}

// stdinReaders are the flags and commands that take a secret from a pipe.
var stdinReaders = []string{"--password-stdin", "--with-token", "sudo -S", "chpasswd"}

// pipedPassword masks what echo sends to one of stdinReaders, which is at a place.
func (s *scan) pipedPassword(at int) {
	from := max(at-4*window, 0)
	pipe := strings.LastIndex(s.line[from:at], "| ")
	echo := strings.LastIndex(s.line[from:from+max(pipe, 0)], "echo ")
	if echo < 0 {
		return
	}
	start := from + echo + len("echo ")
	if strings.HasPrefix(s.line[start:], "-n ") {
		start += len("-n ")
	}
	v := readValue(s.line, start, entryStyle, from+pipe+1)
	text := s.line[v.from:v.to]
	if strings.HasPrefix(s.line[at:], "chpasswd") {
		_, text, _ = strings.Cut(text, ":")
	}
	if !isPlaceholder(text) && text != "|" {
		s.maskOn(s.row, v.to-len(text), v.to)
	}
}
