package journal

// Key is what makes a shell's line editor look at the request: Ctrl-Shift-F12. Windows turns
// a control character into a key by way of the keyboard's layout, so only a named key is the same for everyone.
const Key = "\x1b[24;6~"
