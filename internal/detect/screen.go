package detect

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"termpilot/terminal"
)

// A Screen is the end of a terminal's text. Its methods say what the last line looks like.
type Screen struct {
	Text terminal.Text // with no lines, if it has not been read
	// EmptyPrompts holds the [PromptHash] of each line that termpilot has lately checked,
	// and found to be a prompt with nothing typed at it.
	EmptyPrompts []uint32
}

// RecentLines is how many of a terminal's last lines are looked at: enough for a prompt, and for a short command's output.
const RecentLines = 24

var (
	// secretWord has "password" as sudo, su and login say it in the commonest languages. \b knows only ASCII letters.
	secretWord = regexp.MustCompile(`(?i)(\b(pass(word|phrase|code)|pin|secret|token|verification code|` +
		`passwort|kennwort|mot de passe|contraseña|senha|palavra-passe|wachtwoord|hasło|heslo|` +
		`lösenord|passord|adgangskode|salasana|parola|kata sandi|mật khẩu)\b|` +
		`\bjelsz(ó|ava)|şifre|пароль|密码|密碼|パスワード|암호|비밀번호)`)
	// secretPrompt matches "Password:" and "Enter passphrase for key 'id':".
	secretPrompt = regexp.MustCompile(secretWord.String() + `[^:?]*([:：].*)?[:：?]$`)
	// question matches "Name:", "Go on? [y/N]" and "Press any key".
	question = regexp.MustCompile(`(?i)([?:：>]|\by(es)?/no?\b[^ ]*|[?:] *[\[(][^\])]*[\])]|\bpress (enter|return|any key)\b.*)$`)
	// builtinQuestion is narrower than question: it leaves out ">", in which many prompts end.
	builtinQuestion = regexp.MustCompile(`([?:]|^read>)$`)
	// askingBuiltin matches a line on which read or vared was entered at a prompt.
	askingBuiltin = regexp.MustCompile(`[\pS#%;&] *(read|vared)( |$)`)
	// programPrompt matches the ends of usual prompts, such as "$", "db=#", ">>>" and
	// "(gdb)", and not those of progress lines, such as "40%", "[###" and "===>".
	programPrompt = regexp.MustCompile(`([$❯]|(^|[^\d\s]|\D )%|(^|[^#])#|(^|[^=]|\w=)>|^\(\w+\))$`)
	// historySearch matches the line that Ctrl-R shows in bash and in zsh.
	historySearch = regexp.MustCompile(`^(\((failed )?(reverse-)?i-search\)|(failing )?(bck|fwd)-i-search:)`)
	// pagerPrompt matches the last line of less, more and man.
	pagerPrompt = regexp.MustCompile(`^(:|\(END\)|--More--.*| ?Manual page .* line \d+.*)$`)
	digits      = regexp.MustCompile(`\d+`)
)

// PromptHash identifies a prompt's line, whatever a clock or a counter in it says.
func PromptHash(line string) uint32 {
	return crc32.ChecksumIEEE([]byte(digits.ReplaceAllString(strings.Join(strings.Fields(line), " "), "0")))
}

// Tail returns the last n lines.
func (s Screen) Tail(n int) []string { return s.Text.Lines[max(len(s.Text.Lines)-n, 0):] }

// last returns the last line, as the eye sees it. Of one that is too long to be a prompt or a question, it returns the end.
func (s Screen) last() string {
	line := s.Text.Last()
	return terminal.AsShown(line[max(len(line)-longestPrompt, 0):])
}

// lastLineNumber returns the number of the last line, which is where the next thing typed would go.
func (s Screen) lastLineNumber() int64 { return s.Text.End - 1 }

func (s Screen) withoutRightPrompt() string {
	return terminal.WithoutRightPrompt(s.last(), s.Text.Columns)
}

// AtEmptyPrompt reports whether the last line is one of EmptyPrompts.
func (s Screen) AtEmptyPrompt() bool {
	return s.last() != "" && slices.Contains(s.EmptyPrompts, PromptHash(s.last()))
}

// OtherPromptSymbols are the signs in which prompts end, apart from those that Unicode counts as symbols.
const OtherPromptSymbols = "#%❯❱»›λ"

// PromptEnd returns the symbol, such as "$" or "❯", that ends the last line, or "" if none does.
func (s Screen) PromptEnd() string {
	last, size := utf8.DecodeLastRuneInString(s.withoutRightPrompt())
	if size > 0 && (unicode.IsSymbol(last) || strings.ContainsRune(OtherPromptSymbols, last)) {
		return string(last)
	}
	return ""
}

// LooksLikePrompt reports whether the last line could be a shell's prompt. That is enough to stop waiting for one, and for no more.
func (s Screen) LooksLikePrompt() bool { return s.AtEmptyPrompt() || s.PromptEnd() != "" }

// MayTakeSecret reports whether the last line mentions a secret, and is not just the shell's prompt.
func (s Screen) MayTakeSecret() bool {
	return !s.AtEmptyPrompt() && secretWord.MatchString(s.last())
}

func (s Screen) asksQuestion() bool { return question.MatchString(s.last()) }
func (s Screen) asksSecret() bool   { return secretPrompt.MatchString(s.last()) }

// ShowsSearch reports whether the shell is searching its history.
func (s Screen) ShowsSearch() bool { return historySearch.MatchString(s.last()) }

// ShowsPagerPrompt reports whether the last line is that of a pager.
func (s Screen) ShowsPagerPrompt() bool { return pagerPrompt.MatchString(s.last()) }

// AsksForAnswer reports whether the last line ends as a question does, and not as a shell's prompt.
func (s Screen) AsksForAnswer() bool {
	return !s.AtEmptyPrompt() && builtinQuestion.MatchString(s.last())
}

// ShowsCommandFrom reports whether a command has been typed at a prompt that ends in promptEnd, on a line or below it.
func (s Screen) ShowsCommandFrom(line int64, promptEnd string) bool {
	return slices.ContainsFunc(s.Tail(int(max(s.Text.End-line, 0))), func(text string) bool {
		text = terminal.WithoutRightPrompt(text, s.Text.Columns)
		return promptEnd != "" && strings.Contains(text, promptEnd+" ") && !slices.Contains(s.EmptyPrompts, PromptHash(text))
	})
}

// builtinAsks reports whether the last line is a question from a builtin that was entered on the line above.
func (s Screen) builtinAsks() bool {
	lines := s.Tail(2)
	return len(lines) == 2 && s.AsksForAnswer() && askingBuiltin.MatchString(lines[0])
}

func (s Screen) looksLikeProgramPrompt() bool {
	return programPrompt.MatchString(s.withoutRightPrompt())
}

// mayBeAsking reports whether anything on the screen suggests that a program wants keys. One that has not been read may.
func (s Screen) mayBeAsking() bool {
	return s.Text.Lines == nil || s.Text.Alternate || s.asksQuestion() || s.looksLikeProgramPrompt() || namedPrompt.MatchString(s.last())
}

// followsCtrlC reports whether a recent line above the last shows that Ctrl-C was pressed.
func (s Screen) followsCtrlC() bool {
	recent := s.Tail(RecentLines)
	return slices.ContainsFunc(recent[:max(len(recent)-1, 0)], func(line string) bool { return strings.Contains(line, "^C") })
}

func (s Screen) sameTextAs(other Screen) bool {
	n := min(len(s.Text.Lines), len(other.Text.Lines)) // one read may reach further back
	return s.Text.End == other.Text.End && slices.Equal(s.Tail(n), other.Tail(n))
}

func (s Screen) sameLookAs(other Screen) bool {
	a, b := s.Text.Look, other.Text.Look
	return a == nil || b == nil || a.Caret == b.Caret && slices.Equal(a.Selected, b.Selected)
}

// String says what the rules can tell from the screen, and none of its text.
func (s Screen) String() string {
	return fmt.Sprintf("{Read:%t LastLine:%d Alternate:%t EmptyPrompt:%t LikePrompt:%t Question:%t Secret:%t BuiltinAsks:%t}",
		s.Text.Lines != nil, s.lastLineNumber(), s.Text.Alternate, s.AtEmptyPrompt(), s.LooksLikePrompt(),
		s.asksQuestion(), s.asksSecret(), s.builtinAsks())
}
