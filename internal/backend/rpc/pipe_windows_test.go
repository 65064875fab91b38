package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"termpilot/internal/state/account"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
)

func newPipeName() string { return `\\.\pipe\termpilot-test-` + rand.Text() }

func newClient(t *testing.T) *Client {
	dir := filepath.Join(t.TempDir(), "run")
	if err := home.MakePrivate(dir); err != nil {
		t.Error(err)
	}
	return NewClient(dir, "1")
}

func echo(t *testing.T, name, text string) (reply string, err error) {
	client := newClient(t)
	defer client.Close()
	for range 3 { // on one connection
		err = errors.Join(err, client.Call(t.Context(), name, rig.Patience, "echo", text, &reply))
	}
	return reply, err
}

func TestPipeServesManyUntilItIsClosed(t *testing.T) {
	name := newPipeName()
	listener, err := Listen(name)
	rig.Must(t, err)
	server := &http.Server{Handler: Handle(func(ctx context.Context, text string) (string, error) { return text, ctx.Err() })}
	var serving, calls sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })

	text := strings.Repeat("more than a pipe holds ", 10_000)
	for range 20 {
		calls.Go(func() {
			if reply, err := echo(t, name, text); err != nil || reply != text {
				t.Errorf("got %d bytes, %v", len(reply), err)
			}
		})
	}
	calls.Wait()
	rig.Must(t, server.Close())
	serving.Wait()
	rig.Eventually(t, func() string {
		_, err := echo(t, name, "")
		return rig.Unless(errors.Is(err, ErrDown), "a closed pipe gives %v", err)
	})
}

func TestPipeAdmitsOnlyItsOwner(t *testing.T) {
	listener, err := Listen(newPipeName())
	rig.Must(t, err)
	defer listener.Close()
	security, err := windows.GetSecurityInfo(listener.(*pipeListener).waiting, windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION)
	rig.Must(t, err)
	list, _, err := security.DACL()
	rig.Must(t, err)
	var only *windows.ACCESS_ALLOWED_ACE
	rig.Must(t, windows.GetAce(list, 0, &only))
	if list.AceCount != 1 || !account.IsMine((*windows.SID)(unsafe.Pointer(&only.SidStart))) {
		t.Errorf("its access list is %s", security)
	}
}

func TestAnothersPipeIsSentNothing(t *testing.T) {
	administrators, err := windows.SecurityDescriptorFromString("O:BAD:(A;;GA;;;WD)")
	rig.Must(t, err)
	name, theirs := newPipeName(), &windows.SecurityAttributes{SecurityDescriptor: administrators}
	theirs.Length = uint32(unsafe.Sizeof(*theirs))
	pipe, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(name), windows.PIPE_ACCESS_DUPLEX, 0, 1, 4096, 4096, 0, theirs)
	if errors.Is(err, windows.ERROR_INVALID_OWNER) {
		rig.Lacking(t, "only an administrator can make a pipe that is not their own")
	}
	rig.Must(t, err)
	defer func() { rig.Must(t, windows.CloseHandle(pipe)) }()

	err = newClient(t).Call(t.Context(), name, rig.Patience, "echo", "secret", nil)
	if err == nil || !strings.Contains(err.Error(), "belongs to another user") {
		t.Fatalf("got %v", err)
	}
	if n, _ := windows.Read(pipe, make([]byte, 100)); n > 0 {
		t.Errorf("it was sent %d bytes", n)
	}
}
