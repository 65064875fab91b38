package iterm

import "strings"

// This file alone is built for Windows too, where the backend is only named.

// Name is the backend's name.
const Name = "iterm"

// ID returns the terminal id of the session that iTerm2 knows as sessionID.
func ID(sessionID string) string { return Name + "-" + strings.ToLower(sessionID) }

// SessionID is the inverse of [ID]. Being in capitals, it is never "all" or "active", which mean more to the API.
func SessionID(id string) string { return strings.ToUpper(strings.TrimPrefix(id, Name+"-")) }
