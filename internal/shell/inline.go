package shell

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// pieceBytes is how much of a command goes on one line. Escaping can turn a byte into six, and that many still fit [MaxLine].
const pieceBytes = 120

// Ask returns a line, valid in every dialect, that makes a shell say which it is.
// The answer differs from the echo, so it also proves that a shell is reading.
// fish rejects a bare $$, but expands $$x to an empty string; the others give their process id and an x.
func Ask(nonce string) string {
	return " echo termpilot:" + nonce + `:"$ZSH_VERSION:$FISH_VERSION:$BASH_VERSION:$fish_pid$$x:$HOSTNAME$HOST$hostname:$SECONDS:"`
}

// A Reply is a shell's answer to [Ask].
type Reply struct {
	Dialect     Dialect
	BashVersion int
	PID         int
	Host        string        // empty in a plain sh
	Age         time.Duration // zero in a plain sh, and in fish
}

// ParseReply reads a line that may be the answer to [Ask].
func ParseReply(line, nonce string) (r Reply, ok bool) {
	_, reply, _ := strings.Cut(line, "termpilot:"+nonce+":")
	fields := strings.Split(reply, ":")
	if len(fields) != 7 || strings.Contains(reply, "$") {
		return r, false
	}
	r = Reply{Dialect: POSIX, Host: fields[4]}
	if i := slices.IndexFunc(fields[:3], func(version string) bool { return version != "" }); i >= 0 {
		r.Dialect = []Dialect{Zsh, Fish, Bash}[i]
	}
	_, _ = fmt.Sscanf(fields[2], "%d", &r.BashVersion) // it is empty in other shells
	r.Age, _ = time.ParseDuration(fields[5] + "s")     // so may this be
	_, err := fmt.Sscanf(fields[3], "%d", &r.PID)
	return r, err == nil
}

// onlyIn returns what goes before and after commands so that no shell but process
// pid runs them. If ssh drops as they are typed, another shell reads them. The wrapping leaves $? as it is.
func (s Shell) onlyIn(pid int) (before, after string) {
	if s.Dialect == Fish {
		return fmt.Sprintf("switch $fish_pid; case %d; ", pid), "; end"
	}
	return fmt.Sprintf("case $$ in %d) ", pid), "; esac"
}

// endFunction prints the end marker in a remote shell. Its argument is the nonce.
const endFunction = "termpilot_end"

// InlineSetup returns the line that readies the shell with process id pid for [Shell.Inline]. It defines the function
// that prints the end marker. It also keeps out of the history those lines of termpilot's that start with a space.
func (s Shell) InlineSetup(pid int) string {
	define := fmt.Sprintf(`%s() { printf '%s' "$1" $?; }`, endFunction, visibleEnd)
	switch s.Dialect {
	case Fish: // the space is enough
		define = fmt.Sprintf(`function %s; printf '%s' $argv $status; end`, endFunction, visibleEnd)
	case Zsh:
		define += `; termpilot_forget() { [[ $1 != ' '(echo termpilot:|case \$\$ in [0-9])* ]] || fc -p; }` +
			`; zshaddhistory_functions=(${zshaddhistory_functions:#termpilot_forget} termpilot_forget)` +
			`; [[ ${HISTORY_IGNORE-} = *termpilot* ]] || HISTORY_IGNORE="(${HISTORY_IGNORE:+$HISTORY_IGNORE|} *termpilot[:_]*)"`
	case Bash: // the loop deletes this line and the one from Ask
		define += `; [[ ${HISTIGNORE-} = *termpilot* ]] || printf -v HISTIGNORE %s ' echo termpilot*: case $$ in [0-9]*:'"${HISTIGNORE-}"` +
			`; for _ in 1 2; do [[ $(HISTTIMEFORMAT= history 1) =~ ([0-9]+)\ {3}.*termpilot[:_] ]]` +
			` && history -d "${BASH_REMATCH[1]}"; done; :`
	}
	open, shut := s.onlyIn(pid)
	return " " + open + define + shut
}

// Inline returns what to type for the shell with process id pid to run command, with no hook and no file, and which
// markers that prints. A long command is spread over continued lines, each within [MaxLine]. It gets a start
// marker, as does any whose line needsStartMarker picks.
func (s Shell) Inline(command, nonce string, pid int, needsStartMarker func(line string) bool) (line string, markers Markers) {
	open, shut := s.onlyIn(pid)
	s.MayExitOnError = true
	before, after := s.around(command)
	if s.Dialect == POSIX {
		before = "command " + before // or a syntax error would abandon the end marker
	}
	tail := after + "; " + endFunction + " " + nonce + shut
	if line := open + before + s.word(command) + tail; len(line) <= lineRoom && !needsStartMarker(line) {
		return line, EndLine
	}
	return s.continued(open+"printf '"+visibleStart+"' "+nonce+"; "+before, command, tail), BothLines
}

// continued returns command as one word between head and tail, over as many lines as it needs.
func (s Shell) continued(head, command, tail string) string {
	var b strings.Builder
	b.WriteString(head)
	for length := len(head); command != ""; {
		piece := command[:s.cut(command)]
		command = command[len(piece):]
		word := s.word(piece)
		if strings.Trim(piece, "\n") == "" && s.Dialect == POSIX {
			word = s.Dialect.Quote(piece) // a substitution would lose these
		}
		length += len(word)
		if length > lineRoom-len(tail) {
			b.WriteString("\\\r")
			length = len(word)
		}
		b.WriteString(word)
	}
	return b.String() + tail
}

// cut returns the length of the next piece of text: whole characters, and for
// plain sh either all newlines or with none at its end.
func (s Shell) cut(text string) int {
	n := min(pieceBytes, len(text))
	for n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	if body := len(strings.TrimRight(text[:n], "\n")); body > 0 && s.Dialect == POSIX {
		return body
	}
	return n
}

// InlineEnd returns the command with which the shell with process id pid prints the end marker for its last exit status.
func (s Shell) InlineEnd(nonce string, pid int) string {
	open, shut := s.onlyIn(pid)
	return open + endFunction + " " + nonce + shut
}
