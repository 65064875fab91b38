// Winehelper makes Wine's pseudoconsole behave as Windows' own does, in the two ways that the tests need.
// It stands in front of a program with its own name, which is in the directory that WINEHELPER_REAL names, or further along it.
//
// As pwsh.exe, it gives the shell standard handles, which Wine leaves unconnected.
//
// As conhost.exe, it makes a typed Ctrl-C a key press, where Wine would take it for the end of the input.
package main

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

func main() {
	name := strings.ToLower(filepath.Base(os.Args[0]))
	cmd := exec.Command(os.Getenv("WINEHELPER_"+strings.ToUpper(strings.TrimSuffix(name, ".exe"))), os.Args[1:]...)
	prepare := connectToConsole
	if name == "conhost.exe" {
		prepare = translateCtrlC
	}
	err := prepare(cmd)
	if err == nil {
		err = cmd.Run()
	}
	if cmd.ProcessState == nil {
		log.Fatal(err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}

func connectToConsole(cmd *exec.Cmd) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the shell
	in, inErr := os.OpenFile("CONIN$", os.O_RDWR, 0)
	out, outErr := os.OpenFile("CONOUT$", os.O_RDWR, 0)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
	return errors.Join(inErr, outErr)
}

func translateCtrlC(cmd *exec.Cmd) error {
	const detached = 0x8
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detached}
	for _, arg := range cmd.Args { // the arguments in hexadecimal are handles
		if digits, isHandle := strings.CutPrefix(arg, "0x"); isHandle {
			handle, err := strconv.ParseUint(digits, 16, 64)
			if err != nil {
				return err
			}
			cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, syscall.Handle(handle))
		}
	}
	cmd.Stdout = os.Stdout
	keys, err := cmd.StdinPipe()
	if err == nil {
		go func() { // this ends with the process
			_, _ = io.Copy(altCtrlC{keys}, os.Stdin)
			_ = keys.Close()
		}()
	}
	return cmp.Or(err)
}

// An altCtrlC writes each Ctrl-C with Alt held, which Wine does take for a key, and acts on as Windows does on Ctrl-C.
type altCtrlC struct{ io.Writer }

func (w altCtrlC) Write(keys []byte) (int, error) {
	_, err := w.Writer.Write(bytes.ReplaceAll(keys, []byte("\x03"), []byte("\x1b\x03")))
	return len(keys), err
}
