# The part of bash's hook that keeps VS Code's shell integration right. That has a DEBUG trap, which takes the first
# command after its own prompt code for the person's. Ours, at a prompt and for the key, must not count.

# Does nothing unless the integration is loaded, and nothing the second time.
__pilot_spare_editor() {
	[[ ${__vsc_in_command_execution-} = [01] ]] && builtin declare -F __vsc_preexec >/dev/null || builtin return 0
	builtin declare -F __pilot__vsc_preexec >/dev/null || builtin eval "__pilot$(builtin declare -f __vsc_preexec)"
	__vsc_preexec() {
		case "${FUNCNAME[*]-} $BASH_COMMAND" in
		*__pilot_* | *termpilot_guard* | *'\builtin :') __vsc_in_command_execution=0 ;;
		*)
			__pilot__vsc_preexec "$@"
			__pilot_under_preexec || __pilot_preexec
			;;
		esac
	}
}
