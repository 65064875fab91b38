// Package iterm is the backend for iTerm2 sessions.
//
// A tab whose own command is `termpilot shell --tab` is read and typed into through that wrapper (wrapped.go), and iTerm2
// is asked only to list, open and close it. Package profile says how a tab comes to run it.
//
// Those requests, and all that is done with any other tab, take one of two transports, which reach the same sessions under
// the same ids. iTerm2's WebSocket API (api.go) is quick and can read part of a scrollback, but is off unless the person has turned
// it on. AppleScript (applescript.go) always works, at the price of a process for each call. Every call takes the API if it can.
package iterm

import "strings"

// Only this file is built for Windows too, where the backend does not work but can still be named.

// Name is the backend's name.
const Name = "iterm"

// ID returns the terminal id of the session that iTerm2 knows as sessionID.
func ID(sessionID string) string { return Name + "-" + strings.ToLower(sessionID) }

// SessionID is the inverse of [ID]. Being in capitals, it is never "all" or "active", which mean more to the API.
func SessionID(id string) string { return strings.ToUpper(strings.TrimPrefix(id, Name+"-")) }
