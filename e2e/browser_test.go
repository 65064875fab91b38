//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"termpilot/internal/testkit/rig"
)

// The modifier bits of the DevTools protocol.
const (
	ctrlKey  = 2
	shiftKey = 8
)

// A browser is headless Chromium, driven through the DevTools protocol on a pair of pipes.
type browser struct {
	*desk
	to, from *os.File
	replies  *bufio.Reader
	lastID   int
	page     string // the session of the page in front
}

func startBrowser(d *desk) *browser {
	commands, to, err := os.Pipe()
	rig.Must(d.T, err)
	from, replies, err := os.Pipe()
	rig.Must(d.T, err)
	cmd := d.Command(rig.Need(d.T, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--remote-debugging-pipe", "--window-size=1400,900", "--user-data-dir="+d.Root+"/chromium")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles = []*os.File{commands, replies}
	startFamily(d, cmd)
	_, _ = commands.Close(), replies.Close()
	return &browser{desk: d, to: to, from: from, replies: bufio.NewReader(from)}
}

func (b *browser) call(method string, params args) map[string]any {
	b.Helper()
	b.lastID++
	request := args{"id": b.lastID, "method": method, "params": params}
	if !strings.HasPrefix(method, "Target.") {
		request["sessionId"] = b.page
	}
	message, _ := json.Marshal(request)
	_, err := b.to.Write(append(message, 0))
	rig.Must(b.T, err)
	rig.Must(b.T, b.from.SetReadDeadline(time.Now().Add(rig.Patience)))
	for {
		message, err := b.replies.ReadBytes(0)
		rig.Must(b.T, err)
		var reply struct {
			ID     int
			Result map[string]any
		}
		if json.Unmarshal(message[:len(message)-1], &reply) == nil && reply.ID == b.lastID {
			return reply.Result
		}
	}
}

func (b *browser) openPage(url string) {
	target := b.call("Target.createTarget", args{"url": url})["targetId"]
	b.page = fmt.Sprint(b.call("Target.attachToTarget", args{"targetId": target, "flatten": true})["sessionId"])
}

// await waits for a JavaScript expression to be true in the page.
func (b *browser) await(expression string) {
	b.Helper()
	rig.Eventually(b.T, func() string { return rig.Unless(b.holds(expression), "%s is not true", expression) })
}

// holds reports whether a JavaScript expression is true now.
func (b *browser) holds(expression string) bool {
	return strings.Contains(fmt.Sprint(b.call("Runtime.evaluate", args{"expression": "Boolean(" + expression + ")"})), "value:true")
}

// awaitOnScreen waits for the terminal in front to match a JavaScript pattern.
func (b *browser) awaitOnScreen(pattern string) {
	b.Helper()
	b.await("/" + pattern + `/.test(document.querySelector(".terminal-wrapper.active").textContent)`)
}

func (b *browser) logIn(url, password string) {
	b.openPage(url + "/?folder=" + b.Home)
	b.await(`document.readyState === "complete" && document.activeElement?.type === "password"`)
	b.call("Input.insertText", args{"text": password})
	b.call("Runtime.evaluate", args{"expression": "document.forms[0].submit()"})
}

func (b *browser) press(key, code string, keyCode, modifiers int) {
	for _, kind := range []string{"rawKeyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", args{"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": keyCode, "modifiers": modifiers})
	}
}

// typeText types in the terminal that has the keyboard.
func (b *browser) typeText(text string) {
	b.Helper()
	b.await(`document.activeElement?.classList.contains("xterm-helper-textarea")`)
	text, enter := strings.CutSuffix(text, "\r")
	b.call("Input.insertText", args{"text": text})
	if enter {
		b.press("Enter", "Enter", 13, 0)
	}
}
