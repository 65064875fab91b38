# The part of bash's hook that keeps an agent's command from ending the person's shell. termpilot isolates a command in
# which it can see an exit or a set -e. This guard is for those that it cannot see: in a sourced file, a function or an alias.

# bash hides the ERR trap from a function unless errtrace was on when that was called. So the guard is
# raised in two calls: this one, which turns that on if the request's command needs a guard, and termpilot_guard.
__pilot_ready_guard() {
	__pilot_may_run_hidden_code || builtin return 0
	__pilot_guard=ready __pilot_had_errtrace=+E
	[[ ! -o errtrace ]] || __pilot_had_errtrace=-E
	builtin set -E
}

__pilot_is_defined() { builtin declare -F -- "$1" >/dev/null || builtin alias -- "$1" >/dev/null; }

# This is called just after a request has been taken.
# Its trace attribute lets it see a DEBUG trap, which it can tell of by failing to print.
termpilot_guard() {
	if [[ -n ${__pilot_loaded-} && -z ${__pilot_in_history-} ]]; then
		! __pilot_under_preexec && builtin trap -p DEBUG >&- || __pilot_unexported __pilot_show_agents_line
	fi
	[[ ${__pilot_guard-} != ready ]] || __pilot_unexported __pilot_raise_guard
	builtin return 0
} 2>/dev/null
builtin declare -ft termpilot_guard

__pilot_raise_guard() {
	__pilot_guard=up
	__pilot_list_error_options
	__pilot_their_options=$__pilot_options __pilot_their_flags=${-//[!eu]}
	__pilot_capture builtin trap -p ERR
	__pilot_their_error_trap=$__pilot_output
	__pilot_capture builtin trap -p EXIT
	__pilot_their_exit_trap=$__pilot_output
	__pilot_capture builtin trap -p INT
	__pilot_their_interrupt_trap=$__pilot_output
	builtin trap '{ \__pilot_on_error "$?" "$_"; } 2>/dev/null' ERR
	builtin trap '{ \__pilot_on_exit "$?"; } 2>/dev/null' EXIT
	__pilot_their_exit=
	if [[ -n ${BLE_VERSINFO[1]-} ]] && __pilot_capture builtin declare -f exit; then # ble.sh has an exit of its own
		__pilot_their_exit=$__pilot_output
		builtin unset -f exit
	fi
	[[ ! -o posix ]] && ! builtin declare -F exit >/dev/null && ! builtin declare -F logout >/dev/null || builtin return 0
	__pilot_stands_in=1
	exit() { { __pilot_exit "${1-$?}"; } 2>/dev/null || builtin exit "${1-$__pilot_code}"; }
	logout() { { __pilot_exit "${1-$?}"; } 2>/dev/null || builtin exit "${1-$__pilot_code}"; }
}

__pilot_list_error_options() {
	__pilot_options=
	for __pilot_word in errexit nounset pipefail; do
		if [[ -o $__pilot_word ]]; then __pilot_options+=" -o $__pilot_word"; else __pilot_options+=" +o $__pilot_word"; fi
	done
}

# Puts the options and traps back as they were, since one for INT could end the shell at the person's next Ctrl-C.
# An EXIT trap that the command has set is left, since it does no harm.
__pilot_lower_guard() {
	[[ -n ${__pilot_guard-} ]] || builtin return 0
	if [[ $__pilot_guard = up ]]; then
		__pilot_list_error_options
		[[ $__pilot_options = "$__pilot_their_options" ]] || __pilot_prevented+=" options"
		builtin eval "builtin set $__pilot_their_options"
		[[ -z ${BLE_VERSINFO[1]-} ]] || __pilot_restore_saved_flags
		builtin trap - ERR
		builtin eval "${__pilot_their_error_trap:+builtin $__pilot_their_error_trap}"
		if __pilot_capture builtin trap -p EXIT && [[ $__pilot_output = *__pilot_on_exit* ]]; then
			builtin trap - EXIT
			builtin eval "${__pilot_their_exit_trap:+builtin $__pilot_their_exit_trap}"
		fi
		if __pilot_capture builtin trap -p INT && [[ $__pilot_output != "$__pilot_their_interrupt_trap" ]]; then
			__pilot_prevented+=" options"
			builtin trap - INT
			builtin eval "${__pilot_their_interrupt_trap:+builtin $__pilot_their_interrupt_trap}"
		fi
		[[ -z ${__pilot_stands_in-} ]] || builtin unset -f exit logout
		builtin eval "${__pilot_their_exit:+function $__pilot_their_exit}"
	fi
	builtin set "$__pilot_had_errtrace"
	__pilot_guard= __pilot_stands_in=
}

# ble.sh turns -e and -u off after each command, and on again before the next from a copy of its own.
__pilot_restore_saved_flags() {
	__pilot_word=${_ble_bash_set-}
	[[ ${__pilot_word//[!eu]} != "$__pilot_their_flags" ]] || builtin return 0
	__pilot_prevented+=" options"
	builtin printf -v _ble_bash_set %s "${__pilot_word//[eu]}$__pilot_their_flags"
}

# Succeeds unless this is a subshell. bash 3.2 has no variable that tells.
__pilot_is_main_shell() { /bin/sh -c 'exit "$((PPID != $0))"' "$$" && builtin :; }

# Ends the command that is running, with all the files and functions that it is in, and reports an exit code for it.
# Too many arguments make shift return to the prompt, whatever traps there are.
__pilot_abandon() {
	__pilot_unexported __pilot_report "$1"
	builtin shift 1 2
}

# The next two fail in a subshell, which may exit as it likes. Argument: the exit code.
__pilot_exit() {
	__pilot_code=$1
	[[ ${__pilot_guard-} = up ]] && __pilot_is_main_shell || builtin return 1
	__pilot_prevented+=" exit"
	[[ $1 != *[!0-9]* && -n $1 ]] || builtin set -- 2
	__pilot_abandon "$((10#$1 % 256))"
}

__pilot_on_error() {
	[[ ! -o errexit ]] || __pilot_exit "$1" || builtin :
}

# Some errors under set -e, such as an unset variable, end bash with no ERR trap.
# A new shell then takes its place, so that the terminal stays.
__pilot_on_exit() {
	[[ ${__pilot_guard-} = up ]] && __pilot_is_main_shell || builtin return 0
	if [[ ! -o errexit ]] || ! builtin : </dev/tty; then # it is being closed, so the person's own trap is due
		builtin eval "builtin set -- $__pilot_their_exit_trap"
		builtin eval "${3-}"
		builtin return
	fi
	__pilot_prevented+=" close"
	__pilot_report "$(($1 ? $1 : 1))" # bash 3.2 leaves with 0
	builtin history -a
	builtin set -- -i
	! builtin shopt -q login_shell || builtin set -- -l
	builtin exec "$BASH" "$1" </dev/tty >/dev/tty 2>&1
}

# termpilot sends URG when it stops a command. SIGINT has ended all the command's lines, unless one of them has set a trap for that.
__pilot_on_urgent() {
	__pilot_read_request && [[ $__pilot_action = stop && $__pilot_text = "$__pilot_name-$__pilot_prompts" ]] &&
		__pilot_capture builtin trap -p INT && [[ -n $__pilot_output && -z ${__pilot_reported-} ]] && __pilot_abandon 130
	builtin return 0
}
