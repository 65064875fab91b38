package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"termpilot/terminal"
)

const detachKey = 0x1d // Ctrl-]

func (a *app) attach() *cobra.Command {
	return &cobra.Command{
		Use: "attach ID", Short: "Watch and type in a pty or tmux terminal; Ctrl-] detaches",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeID,
		RunE: func(cmd *cobra.Command, args []string) error {
			columns, rows, err := term.GetSize(int(os.Stdout.Fd()))
			if err != nil || !isTTY(os.Stdin) || !takesEscapes(os.Stdout) {
				return errors.New("attach needs a terminal on stdin and stdout; from a script, use `termpilot read --follow`")
			}
			core := a.core()
			id, err := core.ExpandAny(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if id != args[0] {
				return attachAgain(id)
			}
			link, err := core.Attach(cmd.Context(), id, columns, rows)
			if err != nil {
				return err
			}
			// The redraw clears the screen, so the window's title says it too.
			fmt.Printf("Attached to %[1]s. Ctrl-] detaches.\n\x1b[22;2t\x1b]2;%[1]s: Ctrl-] detaches\a", id)
			outcome, err := relay(cmd.Context(), link)
			fmt.Print("\x1b[23;2t")
			remark(outcome)
			return err
		},
	}
}

// relay joins our tty to link, and restores it however that ends.
func relay(ctx context.Context, link terminal.Link) (outcome string, err error) {
	modes, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return "", errors.Join(err, link.Close())
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGQUIT)
	resized := sizeChanges(ctx)
	shown, detached := make(chan struct{}), make(chan struct{})
	defer func() {
		stop()
		_ = link.Close() // the terminal may have ended
		<-shown
		fmt.Print(terminal.ResetModes + "\x1b[999H\r\n") // and then to a new line at the foot of the screen
		err = term.Restore(int(os.Stdin.Fd()), modes)
	}()

	go func() {
		defer close(shown)
		_, _ = io.Copy(os.Stdout, link) // any error is the end of the link
	}()
	go func() { // a read of stdin cannot be interrupted; this ends with the process
		defer close(detached)
		forwardKeys(link)
	}()
	for {
		select {
		case <-resized:
			if columns, rows, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
				_ = link.Resize(columns, rows) // the old size still works
			}
		case <-shown:
			return "the terminal has ended", nil
		case <-detached:
			return "detached", nil
		case <-ctx.Done():
			return "detached", nil
		}
	}
}

func forwardKeys(link io.Writer) {
	buf := make([]byte, 4096)
	for {
		n, err := os.Stdin.Read(buf)
		keys, _, detach := bytes.Cut(buf[:n], []byte{detachKey})
		if len(keys) > 0 {
			_, _ = link.Write(keys) // as at a real terminal, keys that a program will not take are lost
		}
		if detach || err != nil {
			return
		}
	}
}
