package ptyservice

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"termpilot/internal/backend/pty"
)

// FuzzMessages sends anything at all about a real terminal to every call that takes one, bar close.
func FuzzMessages(f *testing.F) {
	s := &Server{Terminals: NewSet(), Exit: func() {}}
	command := []string{"/bin/sh", "-c", "seq 100; exec cat >/dev/null"}
	if runtime.GOOS == "windows" {
		command = []string{"cmd", "/k", "set"}
	}
	info, err := s.Terminals.Start(f.Context(), pty.Launch{Command: command})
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

func TestWhichCallsAreAnswered(t *testing.T) {
	host, wrapper := &Server{Terminals: NewSet(), Exit: func() {}}, &Server{Terminals: NewSet()}
	check := func(s *Server, protocol string, want int, calls ...string) {
		t.Helper()
		for _, call := range calls {
			r, w := httptest.NewRequest(http.MethodPost, "/"+call, strings.NewReader("{}")), httptest.NewRecorder()
			r.Header.Set("Termpilot-Protocol", protocol)
			if s.routes().ServeHTTP(w, r); w.Code != want {
				t.Errorf("%s in protocol %s: got status %d, want %d", call, protocol, w.Code, want)
			}
		}
	}
	for _, s := range []*Server{host, wrapper} {
		check(s, "1", http.StatusUpgradeRequired, "list", "read", "send", "close", "start", "resize", "attach")
		check(s, "1", http.StatusOK, "status")
		check(s, Protocol, http.StatusOK, "list")
	}
	check(wrapper, Protocol, http.StatusNotFound, "start", "stop")
	check(host, "1", http.StatusOK, "stop")
	check(host, Protocol, http.StatusServiceUnavailable, "start")
}
