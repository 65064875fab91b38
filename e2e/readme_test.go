//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"termpilot/internal/testkit/rig"
)

// TestReadmeStory plays the README's example: the person's test fails in their own tab, and
// an agent finds it, mends it and runs it again there. With -update, it rewrites the transcript and the picture.
func TestReadmeStory(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	const columns, rows = 72, 13
	s := rig.New(t)
	s.Set("SHELL", rig.Need(t, "zsh"))
	for _, name := range []string{"GOCACHE", "GOFLAGS", "CGO_ENABLED"} { // so that little has to be compiled
		value, err := exec.Command("go", "env", name).Output()
		rig.Must(t, err)
		s.Set(name, strings.TrimSpace(string(value)))
	}
	s.Write(".zshrc", "PROMPT='%F{blue}%~%f %(?.%F{green}.%F{red})$%f '\n")
	s.Write("shop/go.mod", "module shop\n")
	s.Write("shop/cart.go", "package shop\n\nfunc Total(n, price int) int { return n + price }\n")
	s.Write("shop/cart_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n"+
		"\tif got := Total(2, 5); got != 10 {\n\t\tt.Errorf(\"2 at $5 came to $%d\", got)\n\t}\n}\n")
	s.Tmux("new-session", "-d", "-x", fmt.Sprint(columns), "-y", fmt.Sprint(rows), "-c", s.Home+"/shop", s.Binary, "shell")
	awaitPrompts := func(n int) {
		rig.Eventually(t, func() string {
			screen := s.Tmux("capture-pane", "-p")
			return rig.Unless(strings.Count(screen, "~/shop $") == n, "the screen:\n%s", screen)
		})
	}
	awaitPrompts(1)
	s.Tmux("send-keys", "go test", "Enter")
	awaitPrompts(2)

	agent, transcript := s.Serve("--results", "text", "--backends", "shell"), ""
	call := func(tool, format string, values ...any) string {
		arguments := fmt.Sprintf(format, values...)
		text := strings.ReplaceAll(agent.Call(tool, json.RawMessage(arguments)).Text(), s.Home, "~")
		transcript += fmt.Sprintf("\n> %s %s\n%s\n", tool, arguments, text)
		return text
	}
	tab := regexp.MustCompile(`shell-[\w-]+`).FindString(call("list_commands", `{"failed": true}`))
	call("read_terminal", `{"terminal": %q, "command": "last"}`, tab)
	contains(t, call("run_command", `{"terminal": %q, "command": "sed -i.bak 's/n + price/n * price/' cart.go && go test"}`, tab), "done, exit code 0")
	awaitPrompts(3)

	readme, err := os.ReadFile("../README.md")
	rig.Must(t, err)
	before, rest, _ := strings.Cut(string(readme), "```text")
	shown, after, _ := strings.Cut(rest, "```")
	if *update {
		rig.Must(t, os.WriteFile("../README.md", []byte(before+"```text"+transcript+"```"+after), 0o600))
		rig.Must(t, os.WriteFile("../docs/terminal.svg", []byte(picture(s.Tmux("capture-pane", "-p", "-e"), columns)), 0o600))
		return
	}
	varying := regexp.MustCompile(`(?m)^\w+-1:|shell-[\w-]+|(cursor|command_id) [\w.]+|started \S+|[\d.]+ ?m?s\b`)
	equal(t, "the README's transcript", varying.ReplaceAllString(shown, "…"), varying.ReplaceAllString(transcript, "…"))
}

// picture draws a screen as SVG. Of its styles, it keeps the colours of the prompt.
func picture(screen string, columns int) string {
	const cellWidth, lineHeight, margin = 9, 21, 18
	colours := map[string]string{"31": "#f47067", "32": "#6bc46d", "34": "#6cb6ff"}
	style := regexp.MustCompile("\x1b\\[([\\d;]*)m")
	lines := strings.Split(strings.TrimRight(screen, "\n"), "\n")
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="Menlo, DejaVu Sans Mono, monospace" font-size="15">`+"\n"+
		`<rect width="100%%" height="100%%" rx="8" fill="#22272e"/>`+"\n", columns*cellWidth+2*margin, len(lines)*lineHeight+2*margin)
	for i, line := range lines {
		spans := style.ReplaceAllStringFunc(html.EscapeString(line), func(sequence string) string {
			if colour, ok := colours[style.FindStringSubmatch(sequence)[1]]; ok {
				return `</tspan><tspan fill="` + colour + `">`
			}
			return "</tspan><tspan>"
		})
		svg += fmt.Sprintf(`<text x="%d" y="%d" fill="#cdd9e5" xml:space="preserve"><tspan>%s</tspan></text>`+"\n", margin, margin+(i+1)*lineHeight-5, spans)
	}
	return svg + "</svg>\n"
}
