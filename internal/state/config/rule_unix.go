//go:build unix

package config

// checkRule fails for a hide rule that does not mean what it seems to. Here any will do.
func checkRule(string) error { return nil }
