package shell

import (
	"fmt"
	"regexp"
	"strings"
)

// A hooked shell gets a command in one of two ways. Its line editor loads it from the request
// file ([Shell.Loaded]), or termpilot types a line that claims the request ([Shell.Claiming]).

// Loaded returns the line for the shell's editor to load. That is the command as written, if the shell would run it at once and whole.
func (s Shell) Loaded(command string, how Isolation) string {
	s.loads, s.hooked = true, true
	return s.Dialect.language().loaded(s, command, how)
}

// usesStatus finds what depends on the previous command's exit code: $?, or an exit that names no code.
var usesStatus = regexp.MustCompile(`\$\{?\?|\b(exit|logout)[ \t]*($|[;&|)\n])`)

// Claiming returns the line to type for the request with an id. If the command is too long for that, the line
// shows only its start, and the request must carry stored.
func (s Shell) Claiming(command string, how Isolation, id string) (line, stored string) {
	const shownLength = 50
	s.hooked = true
	command = s.isolateInHook(command, how)
	open := "if " + Claim(id)
	then := "; then "
	if how == Guarded {
		then += "termpilot_guard; "
	}
	if usesStatus.MatchString(command) {
		then += "termpilot_status && :; "
	}

	before, after := s.around(command)
	if s.Dialect == POSIX {
		before = `\` + before
	}
	body := command
	if len(command) <= lineRoom && !s.nests(command) {
		body = before + s.word(command) + after
	}
	if line = open + then + body + "; fi"; len(line) <= lineRoom {
		return line, ""
	}
	shown := s.word(fmt.Sprintf("%.*s...", shownLength, command))
	return open + " " + shown + then + before + `"$__pilot_command"` + after + "; fi", command
}

// Claim returns the part of a typed line that claims the request with an id.
func Claim(id string) string { return "termpilot_claim " + id }

// wrapper matches the start of what [Shell.Loaded] may put around a command.
var wrapper = regexp.MustCompile(` (?:for _ in 1; do )?` +
	`(?:(?:(?:builtin )?(?:eval |\. /dev/fd/9 9<<<)|termpilot_isolate |\( ?)(?:\$?'(?:\\'')?)?)+`)

// BeforeWrapped returns the start of a line on the screen, if the rest is the first line of a command that has been wrapped.
func BeforeWrapped(shown, firstLine string) (prompt string, ok bool) {
	if quoted := strings.IndexAny(firstLine, "'\\!\t"); quoted >= 0 {
		firstLine = firstLine[:quoted]
	}
	if !strings.Contains(shown, firstLine) {
		return "", false
	}
	at := wrapper.FindStringIndex(shown)
	if at == nil || !strings.HasPrefix(shown[at[1]:], firstLine) {
		return "", false
	}
	return shown[:at[0]+1], true
}

// EscapesLineBreaks reports whether a line on the screen starts a command that is shown on one line, however many it has.
func EscapesLineBreaks(shown string) bool {
	return strings.Contains(shown, " if "+Claim("")) || strings.Contains(wrapper.FindString(shown), "$'")
}

// Resuming returns the line that has a shell report $? as the exit code of a command whose end its hook missed.
func Resuming(id string) string { return " " + Claim(id) + " && :; termpilot_status && :" }

// isWhole reports whether command parses, and leaves nothing open for which the shell would ask for another line.
func (s Shell) isWhole(command string) bool {
	file, err := s.Dialect.parse(command)
	return err == nil && len(file.Stmts) > 0 && !strings.HasSuffix(command, `\`)
}

// nests reports whether command can be typed as it is, inside a compound command on the same line.
func (s Shell) nests(command string) bool {
	if s.Dialect == Fish || !s.verbatim(command) {
		return false
	}
	// bash 3.2 lacks some of bash's syntax, and a syntax error would keep the line from claiming its request.
	if s.mayBeBash3() {
		s.Dialect = POSIX
	}
	return s.isWhole("if :; then " + command + "; fi")
}
