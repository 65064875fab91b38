package mcpserver

import (
	"io"
	"strings"
	"testing"

	"termpilot/internal/testkit/rig"
)

func TestWireReadsWhileItsOutputIsFull(t *testing.T) {
	const requests = `{"id":1,"method":"ping"}` + "\n" + `{"id":2,"method":"ping"}` + "\n"
	client, out := io.Pipe()
	defer client.Close()
	w := newWire(strings.NewReader(requests), out)
	go func() { _, _ = w.Write([]byte(`{"id":0,"result":{}}`)) }()
	_, err := client.Read(make([]byte, 1)) // the rest of that write is now held up
	rig.Must(t, err)

	read := make(chan []byte, 1)
	go func() {
		all, _ := io.ReadAll(w)
		read <- all
	}()
	rig.Eventually(t, func() string { return rig.Unless(len(read) == 1, "reading is held up too") })
	if got := string(<-read); got != requests {
		t.Errorf("got %q", got)
	}
}
