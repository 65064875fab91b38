package shell

// suspendedCode is empty, since Ctrl-Z suspends no job on Windows.
const suspendedCode = ""
