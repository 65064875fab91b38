# The part of zsh's hook that keeps an agent's command from ending the person's shell. termpilot isolates a command in
# which it can see an exit or a set -e. This guard is for those that it cannot see: in a sourced file, a function or an alias.

__pilot_is_defined() { (($+functions[$1] || $+aliases[$1])) }

# Notes whether the request's command needs a guard.
__pilot_ready_guard() {
	__pilot_guard=
	! __pilot_may_run_hidden_code || __pilot_guard=ready
}

# Sets __pilot_word to the command that would set a trap as it is now. Arguments: the trap's name, and a pattern for how zsh lists that.
__pilot_describe_trap() {
	__pilot_capture builtin trap
	__pilot_word=${(M)${(f)__pilot_output}:#trap -- * $~2}
	__pilot_word=${__pilot_word:+builtin $__pilot_word}
	(($+functions[TRAP$1] == 0)) || __pilot_word="functions[TRAP$1]=${(q)functions[TRAP$1]}"
}

# Where the line editor is off, termpilot types a call of this before the command.
termpilot_guard() { { __pilot_plainly __pilot_ready_guard; __pilot_raise_guard } 2>/dev/null || builtin : }

__pilot_raise_guard() {
	[[ ${__pilot_guard-} = ready ]] || builtin return 0
	__pilot_plainly __pilot_stand_in "${options[errexit]}" "${options[errreturn]}" "${options[unset]}" "${options[pipefail]}"
	builtin trap '{ \__pilot_on_error "$?" } 2>/dev/null' ZERR
}

# Notes the person's traps and options, which are the arguments, and defines functions that stand in for builtins.
__pilot_stand_in() {
	__pilot_guard=up __pilot_their_options=($@) __pilot_stand_ins=()
	__pilot_describe_trap ZERR '(Z|)ERR'
	__pilot_their_error_trap=$__pilot_word
	__pilot_describe_trap INT INT
	__pilot_their_interrupt_trap=$__pilot_word
	__pilot_define exit '{ __pilot_exit "${1-$?}" } 2>/dev/null || builtin exit "${1-$__pilot_was}"'
	__pilot_define logout '{ __pilot_exit "${1-$?}" } 2>/dev/null || builtin exit "${1-$__pilot_was}"'
	# Under set -e, an error such as an unset variable ends zsh with no trap. So in a sourced file, that option turns into
	# err_return. A function's EXIT trap runs as part of its caller, and so can set the caller's positional parameters too.
	[[ $__pilot_programs != ,\*, ]] || __pilot_define set 'builtin setopt local_options no_posix_traps
		builtin trap "\\__pilot_harden; \\builtin set ${(j: :)${(@q)@}} && \\__pilot_soften ${(q)${funcfiletrace[1]%:*}}" EXIT'
}

# Defines a function, unless the person has one of that name.
__pilot_define() {
	(($+functions[$1])) || { functions[$1]=$2; __pilot_stand_ins+=($1) }
}

# Argument: the file that has called set. If that has an ERR trap of its own, err_return would let it go on after a failure.
__pilot_soften() {
	[[ -o errexit && -f $1 && $(<"$1") != *trap*ERR* ]] || builtin return 0
	builtin setopt no_err_exit err_return
	__pilot_plainly builtin eval __pilot_softened=1
}

__pilot_harden() {
	[[ -n ${__pilot_softened-} ]] || builtin return 0
	__pilot_plainly builtin eval __pilot_softened=
	builtin setopt err_exit no_err_return
}

# Puts the options and traps back as they were, since one for INT could end the shell at the person's next Ctrl-C.
__pilot_lower_guard() {
	[[ ${__pilot_guard-} = up ]] || builtin return 0
	__pilot_plainly __pilot_compare_options "${options[errexit]}" "${options[errreturn]}" "${options[unset]}" "${options[pipefail]}"
	builtin trap - ZERR
	builtin eval "$__pilot_output"
}

# Sets __pilot_output to the commands that put back what is left.
__pilot_compare_options() {
	[[ $* = "$__pilot_their_options" ]] || __pilot_prevented+=" options"
	(($#__pilot_stand_ins == 0)) || builtin unfunction $__pilot_stand_ins
	__pilot_guard= __pilot_softened=
	builtin set -- $__pilot_their_options
	__pilot_describe_trap INT INT
	__pilot_output="options[errexit]=$1 options[errreturn]=$2 options[unset]=$3 options[pipefail]=$4; $__pilot_their_error_trap"
	# A TRAPINT function is left, since it is an rc file's way to change what Ctrl-C does at the prompt.
	[[ $__pilot_word = builtin* && $__pilot_word != "$__pilot_their_interrupt_trap" ]] || builtin return 0
	__pilot_prevented+=" options"
	__pilot_output="builtin trap - INT; $__pilot_output"$'\n'$__pilot_their_interrupt_trap
}

# Ends the command that is running, with all the files and functions that it is in, and reports an exit code for it.
__pilot_abandon() {
	__pilot_report "$1"
	__pilot_plainly __pilot_interrupt
}

__pilot_interrupt() {
	builtin trap - INT
	builtin kill -INT $$
}

# The next two fail in a subshell, which may exit as it likes. Argument: the exit code.
__pilot_exit() {
	__pilot_plainly __pilot_note_exit "$1" && __pilot_abandon "$(($1 & 255))"
}

__pilot_note_exit() {
	__pilot_was=$1
	[[ $__pilot_guard = up ]] && ((ZSH_SUBSHELL == 0)) && __pilot_prevented+=" exit"
}

__pilot_on_error() {
	[[ ! -o errexit && -z ${__pilot_softened-} ]] || __pilot_exit "$1" || builtin :
}

# termpilot sends URG when it stops a command. SIGINT has ended all the command's lines, unless one of them has set a trap for that.
__pilot_on_urgent() {
	! __pilot_plainly __pilot_is_told_to_stop || __pilot_abandon 130
}

__pilot_is_told_to_stop() {
	[[ -n $__pilot_began ]] && __pilot_read_request && [[ $__pilot_action = stop && $__pilot_text = $__pilot_name-$__pilot_prompts ]] &&
		__pilot_capture builtin trap && [[ $__pilot_output = *INT* ]]
}
