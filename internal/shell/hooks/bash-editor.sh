# The part of bash's hook that keeps VS Code's shell integration right. That has a DEBUG trap, which takes the first
# command after its own prompt code for the person's. Ours, at a prompt and for the key, must not count.

# Does nothing unless the integration is loaded, and nothing the second time.
__pilot_spare_editor() {
	builtin declare -F __vsc_preexec >/dev/null && ! builtin declare -F __pilot__vsc_preexec >/dev/null || builtin return 0
	builtin eval "__pilot$(builtin declare -f __vsc_preexec)"
	__vsc_preexec() {
		# An agent's line is not in the history, where the editor would look for its text.
		[[ -z $__pilot_id ]] || builtin local __vsc_history_verify=0
		case $BASH_COMMAND in
		*__pilot_* | :) __vsc_in_command_execution=0 ;;
		*) __pilot__vsc_preexec "$@" ;;
		esac
	}
}
