# Runs a command in a subshell, then gives this shell its final directory and
# exported variables. They come back as commands, through a file that is deleted
# before the command starts, so that nothing can leave it behind. If mktemp fails,
# it says so, and the command still runs.
# isolate.go fills in the two lines in capitals, and joins all lines into one.

__tp_pass=$(command mktemp) || :;
{
	command rm -f "$__tp_pass";
	(
		set --;
		# bash 3.2 undoes the braces' redirections before it runs the trap, so that has descriptors of its own.
		exec 7>&5 8>&5 5>&- 6<&-;
		# If the command has put a file of its own on either descriptor, write nothing.
		__tp_save() { set +aeux; unset IFS; [ /dev/fd/7 -ef /dev/fd/8 ] && __tp_changes >&7; :; };
		trap '{ __tp_save; } 2>/dev/null' EXIT;
		# If the subshell died of these, its parent would abandon the rest of this script.
		trap 'exit 130' INT;
		trap 'exit 143' TERM;
		CHANGES
		COMMAND
		# The command may have replaced the EXIT trap with one of its own.
		{ __tp_code=$?; __tp_save; exit $__tp_code; } 2>/dev/null
	);
	__tp_code=$?;
	eval "$(command cat <&6)" </dev/null >/dev/null 2>&1;
	eval "unset __tp_pass __tp_code; (exit $__tp_code)";
} 5>|"${__tp_pass:-/dev/null}" 6<"${__tp_pass:-/dev/null}"
