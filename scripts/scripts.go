// Package scripts holds the AppleScript that drives iTerm2, one file an action.
//
// The scripts are constant, ASCII text, and they only fetch and act: Go decides.
// Each takes a separator for the fields of its reply and a time limit in
// seconds, then arguments of its own. Variables start with "the" because most
// plain nouns are iTerm2's own terms.
package scripts

import _ "embed" // for the scripts

// A Script is a complete AppleScript program.
type Script struct {
	Name   string
	Source string
	// Acts is set if running it twice is not the same as running it once.
	Acts bool
}

// The error numbers that the scripts raise themselves.
const (
	NotRunning = 9001 // iTerm2 is not running
	Gone       = 9002 // no session has that id
	Moved      = 9003 // windows or tabs changed under the script, which did nothing
	Gateway    = 9004 // the session is a tmux gateway
	TmuxPane   = 9005 // closing the session would raise tmux integration's dialog
	NotCreated = 9006 // iTerm2 made no session
)

var (
	//go:embed common.applescript
	common string
	//go:embed list.applescript
	list string
	//go:embed read.applescript
	read string
	//go:embed probe.applescript
	probe string
	//go:embed ping.applescript
	ping string
	//go:embed cookie.applescript
	cookie string
	//go:embed text.applescript
	text string
	//go:embed write.applescript
	write string
	//go:embed open.applescript
	open string
	//go:embed close.applescript
	closeSession string
)

// The scripts. Each file's first comment gives its arguments and its reply.
var (
	List   = Script{Name: "list", Source: list + common}
	Read   = Script{Name: "read", Source: read + text + common}
	Probe  = Script{Name: "probe", Source: probe + common}
	Ping   = Script{Name: "ping", Source: ping + common}
	Cookie = Script{Name: "cookie", Source: cookie + common}
	Write  = Script{Name: "write", Source: write + text + common, Acts: true}
	Open   = Script{Name: "open", Source: open + common, Acts: true}
	Close  = Script{Name: "close", Source: closeSession + common, Acts: true}
)
