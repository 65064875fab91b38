# Runs a command in this shell, and then puts back the options under which an error ends the shell.
# isolate.go fills in the line in capitals, and joins all lines into one.

__pilot_kept=$(builtin set +o | /usr/bin/env grep -E 'errexit|nounset|pipefail');
COMMAND
builtin eval "$__pilot_kept; (builtin exit $?)"
