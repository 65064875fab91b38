//go:build race

package rig

// buildFlags put the race detector into the binary too.
var buildFlags = []string{"-race"}
