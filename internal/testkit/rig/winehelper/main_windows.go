// Winehelper makes Wine's pseudoconsole behave as Windows' own does, in the two ways that the tests need.
// It takes the name of a program, and starts the real one, which .ci/windows has put under C:\real.
//
// As pwsh.exe, it gives the shell standard handles, which Wine leaves unconnected.
//
// As conhost.exe, it makes a typed Ctrl-C a key press, where Wine would take it for the end of the input.
package main

import (
	"bytes"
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

	"golang.org/x/sys/windows"
)

func main() {
	program, prepare := `C:\real\powershell\pwsh.exe`, connectToConsole
	if filepath.Base(os.Args[0]) == "conhost.exe" {
		program, prepare = `C:\real\wineconhost.exe`, translateCtrlC
	}
	cmd := exec.Command(program, os.Args[1:]...)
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
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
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
	return err
}

// An altCtrlC writes each Ctrl-C with Alt held, which Wine does take for a key, and acts on as Windows does on Ctrl-C.
type altCtrlC struct{ io.Writer }

func (w altCtrlC) Write(keys []byte) (int, error) {
	_, err := w.Writer.Write(bytes.ReplaceAll(keys, []byte("\x03"), []byte("\x1b\x03")))
	return len(keys), err
}
