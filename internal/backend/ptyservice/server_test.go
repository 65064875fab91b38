package ptyservice

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"termpilot/internal/backend/pty"
	"termpilot/terminal"
)

// unusedHost makes a server take a host's calls too.
type unusedHost struct{}

func (unusedHost) Start(context.Context, pty.Launch) (terminal.Info, error) {
	return terminal.Info{}, errors.ErrUnsupported
}
func (unusedHost) Stop(context.Context, None) (None, error) { return None{}, errors.ErrUnsupported }

// FuzzMessages sends anything at all about a real terminal to every call that takes one, bar close.
func FuzzMessages(f *testing.F) {
	s := &Server{Terminals: pty.New(), Host: unusedHost{}}
	command := []string{"/bin/sh", "-c", "seq 100; exec cat >/dev/null"}
	if runtime.GOOS == "windows" {
		command = []string{"cmd", "/k", "set"}
	}
	info, err := s.Terminals.Start(pty.Launch{Command: command})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(s.Terminals.Shutdown)
	routes := s.routes()
	f.Add(`{"ID":"id","Span":{"From":-9223372036854775808,"To":9223372036854775807,"Lines":-1,"Tail":true}}`)
	f.Add(`{"ID":"id","Columns":2,"Rows":999999}`)
	f.Add(`[`)
	f.Fuzz(func(t *testing.T, body string) {
		ended, cancel := context.WithCancel(t.Context()) // so that no read waits
		cancel()
		for _, method := range []string{"/read", "/resize", "/list"} {
			request := strings.NewReader(strings.Replace(body, `"id"`, `"`+info.ID+`"`, 1))
			r := httptest.NewRequestWithContext(ended, http.MethodPost, method, request)
			r.Header.Set("Termpilot-Protocol", Protocol)
			w := httptest.NewRecorder()
			if routes.ServeHTTP(w, r); w.Code != http.StatusOK && w.Code != http.StatusNotFound && w.Body.Len() == 0 {
				t.Errorf("%s failed with %d and no reason", method, w.Code)
			}
		}
	})
}
