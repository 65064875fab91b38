# Runs a command in a subshell, then gives this shell its final directory and
# exported variables. They come back as commands, through a file that is deleted
# before the command starts, so that nothing can leave it behind. If mktemp fails,
# it says so, and the command still runs.
# isolate.go fills in the two lines in capitals, and joins all lines into one.

__pilot_pass=$(/usr/bin/env mktemp) || builtin :;
{
	/bin/rm -f "$__pilot_pass";
	(
		builtin set --;
		# If the command has put a file of its own on either descriptor, write nothing.
		__pilot_save() { builtin set +aeux; builtin test /dev/fd/7 -ef /dev/fd/8 && __pilot_changes >&7; builtin :; };
		builtin trap '{ __pilot_save; } 2>/dev/null' EXIT;
		# If the subshell died of these, its parent would abandon the rest of this script.
		builtin trap 'builtin exit 130' INT;
		builtin trap 'builtin exit "$(($? ? $? : 143))"' TERM;
		CHANGES
		COMMAND
		# The command may have replaced the EXIT trap with one of its own.
		{ __pilot_exit=$?; __pilot_save; builtin exit "$__pilot_exit"; } 2>/dev/null
	# bash 3.2 undoes the braces' redirections before it runs the trap, so that has descriptors of its own.
	) 7>&5 8>&5 5>&- 6<&-;
	__pilot_exit=$?;
	builtin eval "$(/bin/cat <&6)" </dev/null >/dev/null 2>&1;
	builtin eval "builtin unset __pilot_pass __pilot_exit; (builtin exit $__pilot_exit)";
} 5>|"${__pilot_pass:-/dev/null}" 6<"${__pilot_pass:-/dev/null}"
