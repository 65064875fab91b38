//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"

	"termpilot/internal/backend/pty/device"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

const prompt = "ready> "

// home returns a new home directory, whose rc files give a shell a plain prompt, and termpilot's hook if hooked is set.
func (d *desk) home(shell string, hooked bool) string {
	dir := fmt.Sprint(d.Root, "/", shell, hooked)
	file, rc, line := "."+shell+"rc", "PS1='"+prompt+"'\n", `eval "$(`+d.Binary+` init `+shell+`)"`
	if shell == "fish" {
		file, rc, line = ".config/fish/config.fish", "function fish_prompt; echo '"+prompt+"'; end\n", d.Binary+" init fish | source"
	}
	if hooked {
		rc += line
	}
	d.Write(dir+"/"+file, rc)
	d.Write(dir+"/.zshenv", d.Read(".zshenv"))
	d.Write(dir+"/.local/share/fish/generated_completions/none", "") // or fish starts making them
	return dir
}

// A bareShell is a shell on a PTY that termpilot knows nothing of.
type bareShell struct {
	bench  *bench
	cmd    *exec.Cmd
	master *os.File
}

// startShell returns at the shell's first prompt.
func (d *desk) startShell(name, home string) bareShell {
	return d.startOnPTY(home, rig.Need(d.bench, name), "-i")
}

// startOnPTY starts a program that leads to a shell, and returns at that shell's first prompt.
func (d *desk) startOnPTY(home, program string, args ...string) bareShell {
	return d.startUntil(prompt, home, program, args...)
}

// startUntil starts a program, and returns once it has printed some text.
func (d *desk) startUntil(text, home, program string, args ...string) bareShell {
	cmd := d.Command(program, args...)
	cmd.Env = append(cmd.Env, "HOME="+home, "TERM=xterm")
	master, err := device.Start(cmd, device.Size{Cols: terminal.UsualColumns, Rows: terminal.UsualRows})
	rig.Must(d.bench, err)
	sh := bareShell{d.bench, cmd, master}
	sh.await(text)
	return sh
}

// enter types a line, and returns at the next prompt.
func (sh bareShell) enter(line string) {
	_, err := sh.master.WriteString(line + "\r")
	rig.Must(sh.bench, err)
	sh.await("\n", prompt)
}

// press types a letter, and returns when it has been echoed.
func (sh bareShell) press(letter string) {
	_, err := sh.master.WriteString(letter)
	rig.Must(sh.bench, err)
	sh.await(letter)
}

// await reads until each of parts has come, in their order.
func (sh bareShell) await(parts ...string) {
	var unread []byte
	buf := make([]byte, 16<<10)
	for _, part := range parts {
		for !bytes.Contains(unread, []byte(part)) {
			n, err := sh.master.Read(buf)
			rig.Must(sh.bench, err)
			unread = append(unread[max(len(unread)-len(part), 0):], buf[:n]...)
		}
		_, unread, _ = bytes.Cut(unread, []byte(part))
	}
}

// Close kills the shell.
func (sh bareShell) Close() {
	_ = sh.cmd.Process.Kill() // it cannot have ended by itself
	_ = sh.cmd.Wait()         // its error is that it was killed
	_ = sh.master.Close()
}
