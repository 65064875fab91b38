// Package redact hides the secrets in terminal text: tokens, passwords in URLs and private keys.
//
// It takes two steps. [Mask] overwrites each secret with filler of the same
// length, before any text is searched or cut, so that no offset moves and no
// part of a secret survives a cut. [Render] then puts a label in the filler's place.
package redact

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"termpilot/terminal"
)

const (
	filler    = '\x00' // no terminal's text holds a control character but tabs
	keyFiller = '\x01' // for the lines of a private key, which count as one secret
	label     = "[REDACTED]"
)

// A format is one kind of secret: its pattern's last group, or else the whole
// match. The pattern is tried only on text that holds one of the hints.
type format struct {
	hints   []string
	pattern *regexp.Regexp
	alike   *regexp.Regexp // if set, finds the matches that only look like one
}

func newFormat(hints, pattern string) format {
	return format{hints: strings.Split(hints, " "), pattern: regexp.MustCompile(pattern)}
}

// newURLFormat leaves alone a port with some address further on, and an image's tag and digest.
func newURLFormat(pattern string) format {
	f := newFormat("://", pattern+`@(?:sha256:)?`)
	f.alike = regexp.MustCompile(`://[^:]*:\d+[/?#',;|)\]\\]|@sha256:$`)
	return f
}

// wordStart also allows for an escape in front, as JSON and URLs have them.
const wordStart = `(?:\b|\\[nrt]|%[[:xdigit:]]{2})`

var formats = []format{
	newFormat("AKIA ASIA ABIA ACCA", `(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b`),
	newFormat("aws_se AWS_SE SecretAccessKey SessionToken",
		`(?i)(?:secret_?access_?key|session_?token)["']?[ \t]*[=: \t][ \t]*["']?([A-Za-z0-9/+=]{40,})`),
	newFormat("AIza ya29. GOCSPX-", `AIza[\w-]{35}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{24,}`),
	newFormat("AccountKey= SharedAccessKey=", `(?:Account|SharedAccess)Key=([A-Za-z0-9+/]{40,}=*)`),
	newFormat("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}`),
	newFormat("glpat- gldt- glrt- glptt-", `gl(?:pat|dt|rt|ptt)-[\w.-]{19,}[\w-]`),
	newFormat("sk-", wordStart+`(sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,}))`),
	newFormat("k_live_ k_test_ whsec_", `(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}`),
	newFormat("xox xapp-", `(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}`),
	newFormat("hooks.slack.com", `hooks\.slack\.com/services/([\w/]{20,})`),
	newFormat("npm_ hf_ gsk_ xai-", wordStart+`((?:npm_|hf_|gsk_|xai-)[A-Za-z0-9]{34,})`),
	newFormat("pypi-AgE dckr_pat_ hvs.", wordStart+`((?:pypi-AgE|dckr_pat_|hvs\.)[\w-]{24,})`),
	newFormat("dop_v1_ shpat_", `(?:dop_v1|shpat)_[a-f0-9]{32,}`),
	newFormat("SG.", wordStart+`(SG\.[\w-]{20,}\.[\w-]{40,})`),
	newFormat("AGE-SECRET-KEY-", `AGE-SECRET-KEY-1[A-Z0-9]{50,}`),
	newFormat("eyJ", `eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*`),
	newURLFormat(`://[^\s:/"',?<>\[]*:([^\s/"]+)`),
	// A generated password may hold a slash. In other schemes, that would start a path.
	newURLFormat(`(?:postgres|mysql|mongodb|redis|amqp)[\w+]*://[\w.-]*:([^\s/@"]*/[^\s@"]*)`),
	newFormat("uthorization", `(?i)authorization["']?:[ \t]*["']?(?:bearer|basic|token)[ \t]+([\w.~+/=-]{16,})`),
	// A key on one line, as JSON and environment variables hold it.
	newFormat("PRIVATE KEY", `-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----((?:\\+[nr]|[ \tA-Za-z0-9+/=]){32,})`),
}

var (
	keyBegin = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----[^A-Za-z0-9]*(?:(?:M|r|n)[^A-Za-z0-9]*)*$`)
	keyEnd   = regexp.MustCompile(`-----END [A-Z0-9 ]*PRIVATE KEY`)
	// A key's line may carry a log's prefix, a diff's sign, a string's quotes, a table's edge or cat -A's line end.
	keyLine   = regexp.MustCompile(`(?:^|[^A-Za-z0-9+/=])([A-Za-z0-9+/=]+)(?:\\[rn]|\^M|["', \t+$|│\\])*$`)
	keyHeader = regexp.MustCompile(`^[ \t]*$|^(?:Proc-Type|DEK-Info|Version|Comment): `)
)

const (
	// KeyLines is the most lines that a private key is taken to have.
	KeyLines = 256
	// fullKeyLine is the least that any line of a key holds, bar its last ones.
	fullKeyLine = 40
)

// Mask returns lines with their secrets overwritten. A line that fills a row of
// columns is also read as running on into the next, since editors and
// multiplexers wrap text without saying so.
func Mask(lines []string, columns int) []string {
	masked := slices.Clone(lines)
	maskFormats(masked, lines, 0)
	if slices.ContainsFunc(lines, func(line string) bool { return terminal.FillsRow(line, columns) }) {
		maskFormats(masked, lines, columns)
	}
	if slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "PRIVATE KEY") }) {
		maskKeys(masked)
	}
	return masked
}

// maskFormats overwrites in masked the secrets that it finds in lines, with full rows of columns joined.
func maskFormats(masked, lines []string, columns int) {
	text, starts := terminal.JoinRows(lines, columns)
	edited := map[int][]byte{}
	for _, f := range formats {
		if !slices.ContainsFunc(f.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		for _, m := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
			if f.alike != nil && f.alike.MatchString(text[m[0]:m[1]]) {
				continue
			}
			from, to := m[len(m)-2], m[len(m)-1]
			for i := sort.SearchInts(starts, from+1) - 1; i < len(lines) && starts[i] < to; i++ {
				if edited[i] == nil {
					edited[i] = []byte(masked[i])
				}
				clear(edited[i][max(from-starts[i], 0):min(to-starts[i], len(lines[i]))])
			}
		}
	}
	for i, line := range edited {
		masked[i] = string(line)
	}
}

// maskKeys works from both ends of each key, since either may be out of sight.
func maskKeys(lines []string) {
	for i, line := range lines {
		if keyBegin.MatchString(line) {
			maskKeyBody(lines, i, +1)
		} else if keyEnd.MatchString(line) {
			maskKeyBody(lines, i, -1)
		}
	}
}

func maskKeyBody(lines []string, edge, step int) {
	short := 0
	for i := edge + step; 0 <= i && i < len(lines) && (i-edge)*step <= KeyLines; i += step {
		if keyHeader.MatchString(lines[i]) {
			continue
		}
		m := keyLine.FindStringSubmatchIndex(lines[i])
		if m == nil || strings.Contains(lines[i], "-----") {
			return
		}
		if m[3]-m[2] < fullKeyLine {
			short++
			if short > 2 {
				return
			}
		}
		lines[i] = lines[i][:m[2]] + strings.Repeat(string(keyFiller), m[3]-m[2]) + lines[i][m[3]:]
	}
}

// NeedsContext reports whether a secret in line might show only beside its neighbours.
func NeedsContext(line string, columns int) bool {
	if terminal.FillsRow(line, columns) {
		return true
	}
	line = strings.TrimRight(line, " \t")
	m := keyLine.FindStringSubmatch(line[max(len(line)-2*fullKeyLine, 0):])
	return m != nil && len(m[1]) >= fullKeyLine
}

var fillers = regexp.MustCompile(`\x00+|\x01+`)

// Render spells out the filler in masked text, and counts the secrets. The text never grows.
func Render(masked string) (text string, secrets int) {
	if !strings.ContainsRune(masked, filler) && !strings.ContainsRune(masked, keyFiller) {
		return masked, 0
	}
	inKey := false
	for line := range strings.Lines(masked) {
		wasInKey := inKey
		inKey = strings.ContainsRune(line, keyFiller)
		if inKey && !wasInKey {
			secrets++
		}
	}
	return fillers.ReplaceAllStringFunc(masked, func(run string) string {
		if run[0] == filler {
			secrets++
		}
		if len(run) < len(label) {
			return "***"[:min(len(run), 3)]
		}
		return label
	}), secrets
}

// Text masks and renders a piece of text that will not be cut.
func Text(text string) (redacted string, secrets int) {
	return Render(strings.Join(Mask(strings.Split(text, "\n"), 0), "\n"))
}
