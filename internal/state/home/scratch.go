package home

import (
	"fmt"
	"math/rand/v2"
)

// ScratchName returns a name for a short-lived file in [Home.Run]. Once the process owner has ended, any termpilot call removes the file.
// The name has no letters, because it may be typed key by key, and vi users bind letters such as "jk".
func ScratchName(owner int) string { return fmt.Sprintf("%d-%d", owner, rand.Int64N(1e9)) }
