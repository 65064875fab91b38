//go:build unix

package journal

// Key is what makes a shell's line editor look at the request: Ctrl-^. Other programs do less with it than with any escape sequence.
const Key = "\x1e"
