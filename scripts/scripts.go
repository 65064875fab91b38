// Package scripts holds the AppleScript that drives iTerm2, one file an action.
//
// The scripts are constant, ASCII text, and they only fetch and act: Go decides.
// Each takes a separator for the fields of its reply and a time limit in
// seconds, then arguments of its own. Variables start with "the" because most
// plain nouns are iTerm2's own terms.
package scripts

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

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

//go:embed *.applescript
var files embed.FS

// source returns the named files, followed by the handlers that all scripts share.
func source(names ...string) (program string) {
	for _, name := range append(names, "common") {
		text, err := files.ReadFile(name + ".applescript")
		if err != nil {
			panic(err) // a mistake below, which any test would meet
		}
		program += string(text)
	}
	return program
}

// The scripts. Each file's first comment gives its arguments and its reply.
var (
	List   = Script{Name: "list", Source: source("list")}
	Read   = Script{Name: "read", Source: source("read", "text")}
	Probe  = Script{Name: "probe", Source: source("probe")}
	Ping   = Script{Name: "ping", Source: source("ping")}
	Cookie = Script{Name: "cookie", Source: source("cookie")}
	Write  = Script{Name: "write", Source: source("write", "text"), Acts: true}
	Open   = Script{Name: "open", Source: source("open"), Acts: true}
	Close  = Script{Name: "close", Source: source("close"), Acts: true}
)

// KeysAsVariables returns the environment entries from which [Write] takes the characters to type.
//
// AppleScript decodes the environment as Mac Roman, so only printable ASCII stands for itself. Any other character,
// and the percent sign, is written as its number between two percent signs: "caf%233%%13%" is "café" and Enter.
// Each variable holds a short piece, since AppleScript is slow with long lists.
func KeysAsVariables(keys string) (env []string) {
	const pieceLength = 1024
	for piece := range slices.Chunk([]rune(keys), pieceLength) {
		var entry strings.Builder
		fmt.Fprintf(&entry, "TERMPILOT_KEYS_%d=", len(env)+1)
		for _, r := range piece {
			if ' ' <= r && r <= '~' && r != '%' {
				entry.WriteRune(r)
			} else {
				fmt.Fprintf(&entry, "%%%d%%", r)
			}
		}
		env = append(env, entry.String())
	}
	return append(env, fmt.Sprint("TERMPILOT_KEYS=", len(env)))
}
