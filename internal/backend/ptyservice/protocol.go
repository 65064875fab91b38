// Package ptyservice puts terminals of package pty behind a socket, so that any termpilot process can use them.
//
// Two kinds of process run a [Server]: the background host, which holds all the built-in terminals, and
// each `termpilot shell`, which holds one. The backends for both are built on [Client].
package ptyservice

import (
	"time"

	"termpilot/terminal"
)

// Protocol is the version of the calls. Servers outlive an upgrade, so raise it whenever an older one would give a wrong result.
// Three things must never change, so that another version's server can be named and stopped: status, stop, and the ids in a list.
const Protocol = "3"

// CheckInterval is how often a server's process checks that a cleaner of temporary files has not deleted its socket.
const CheckInterval = time.Second

// A Request holds the arguments of any call about one terminal.
type Request struct {
	ID            string
	Span          terminal.Span `json:",omitzero"`
	Data          []byte        `json:",omitempty"` // not a string, since JSON would replace what is not UTF-8
	Paste         bool          `json:",omitempty"`
	ByAgent       bool          `json:",omitempty"`
	Revision      uint64        `json:",omitempty"`
	Limit         time.Duration `json:",omitempty"`
	Columns, Rows int           `json:",omitempty"`
}

// A Page is the reply to a read.
type Page struct {
	terminal.Text
	// Joined takes the place of Lines, with a line feed after each.
	Joined string `json:"-"`
}

// Bulk implements [rpc.Bulky].
func (p *Page) Bulk() *string { return &p.Joined }

// None is the request or the reply of a call that has none.
type None struct{}

// Status describes a server.
type Status struct {
	Running   bool   `json:"running"`
	PID       int    `json:"pid,omitempty"`
	Version   string `json:"version,omitempty"`
	Protocol  string `json:"protocol,omitempty"`
	Socket    string `json:"socket"`
	Terminals int    `json:"terminals"`
	// MayEndWithClient is set if a host could not get clear of the program that started it, which can happen on Windows.
	MayEndWithClient bool `json:"may_end_with_client,omitempty"`
	// OtherVersions are the hosts of other protocols. A client fills them in.
	OtherVersions []Status `json:"other_versions,omitempty"`
}
