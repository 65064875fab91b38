# The part of bash's hook that answers a request when the key is pressed.

# Ctrl-^ is a macro of two keys, since a function cannot accept the line. The first key runs __pilot_key, which binds the
# second: to accept-line if there is a line to run, and if there is no request, to what the person had bound Ctrl-^ to.
# The first key holds the keymap's number, because bash 4.4 keeps only one shell command for a key, whatever the keymap.
__pilot_macro='"\C-^": "\e[7770;' __pilot_bound=

# Binds the key in the present editing mode, unless it is still bound. It fails if the line editor cannot be asked.
__pilot_bind() {
	[[ ( -o emacs || -o vi ) && -z ${BLE_VERSINFO[1]-} && ${PS2-} = *"$__pilot_ps2"* ]] || builtin return 1
	__pilot_may_set READLINE_LINE READLINE_POINT && __pilot_capture builtin bind -s || builtin return 1
	[[ -z $__pilot_bound || $__pilot_output != *"$__pilot_macro"* ]] || builtin return 0
	if [[ -o emacs ]]; then __pilot_bind_in emacs 0; else __pilot_bind_in vi-insert 1 && __pilot_bind_in vi-command 2; fi && __pilot_bound=1
}

# Arguments: a keymap, and its place in __pilot_their_keys.
__pilot_bind_in() {
	__pilot_capture __pilot_list_keys "$1" || builtin return 1
	if [[ $__pilot_output != *"$__pilot_macro"* ]]; then
		__pilot_their_keys[$2]=
		[[ $__pilot_output != *'"\C-^"'[:\ ]* || $__pilot_output = *'"\C-^": self-insert'* ]] || __pilot_save_their_key "$2"
	fi
	builtin bind -m "$1" "$__pilot_macro$2"'~\e[7771~"' '"\e[7771~": ""'
	# At a second prompt bash would misread anything but simple commands here. Their last arguments keep $_.
	builtin bind -m "$1" -x '"\e[7770;'"$2"'~": \__pilot_key '"$2"' "$_" 2>/dev/null; \termpilot_guard "$_"'
}

# Prints a keymap's bindings: those to functions, those to macros, and after a line that says so those to shell commands.
__pilot_list_keys() {
	builtin bind -m "$1" -p -s
	builtin printf 'commands\n'
	builtin bind -m "$1" -X
}

# Takes the first binding of Ctrl-^ in that list. One to a shell command is saved with an x before it.
__pilot_save_their_key() {
	builtin local "__pilot_before=${__pilot_output%%'"\C-^"'[: ]*}"
	__pilot_word=${__pilot_output:${#__pilot_before}+7} __pilot_word=${__pilot_word%%$'\n'*} __pilot_word=${__pilot_word# }
	if [[ $__pilot_before = *$'\ncommands\n'* ]]; then
		__pilot_word=${__pilot_word#\"} __pilot_word=${__pilot_word%\"} __pilot_word=${__pilot_word//\\\"/\"}
		builtin printf -v "__pilot_their_keys[$1]" x%b "$__pilot_word"
	else
		__pilot_their_keys[$1]=" $__pilot_word"
	fi
}

# Argument: the keymap's place in __pilot_their_keys.
__pilot_key() { __pilot_unexported __pilot_take_request "$1" || builtin :; }

__pilot_take_request() {
	builtin bind '"\e[7771~": ""'
	if ! __pilot_read_request; then
		__pilot_their_key=${__pilot_their_keys[$1]-}
		case $__pilot_their_key in
		x*) builtin bind -x '"\e[7771~": \builtin eval "${__pilot_their_key#x}"' ;;
		?*) builtin bind '"\e[7771~":'"$__pilot_their_key" ;;
		esac
		builtin return
	fi
	__pilot_tick
	if ((__pilot_now / 1000000 > __pilot_deadline)); then
		__pilot_answer late
	elif [[ -n $READLINE_LINE ]] && ! __pilot_is_noise "$READLINE_LINE"; then
		__pilot_answer draft
	elif ((__pilot_ready == 0)) && __pilot_is_installed && [[ -z ${__pilot_unreported-} || $__pilot_starts != 0 ]]; then
		__pilot_answer nested
	elif builtin read -t 0; then
		builtin return # unanswered, since the key that is waiting may be the one for this request
	elif [[ $__pilot_action = check ]]; then
		builtin jobs -p >>"$__pilot_dir/request"
		__pilot_answer empty
	elif [[ $__pilot_action = resume ]]; then
		__pilot_answer resumed && __pilot_resume && __pilot_accept ""
	elif ((__pilot_ready == 0)); then
		# The hook had been displaced. An empty line brings a prompt at which it is ready.
		__pilot_answer reinstalled && __pilot_id= __pilot_starts=0 && __pilot_install && __pilot_accept ""
	elif [[ $__pilot_action != stop ]] && __pilot_claim; then
		__pilot_load
	fi
}

__pilot_accept() {
	READLINE_LINE=$1 READLINE_POINT=${#1}
	builtin bind '"\e[7771~": accept-line'
}

# Enters the request's line, so that bash takes it just as it is written.
__pilot_load() {
	builtin printf -v __pilot_loaded %b "$__pilot_line"
	builtin printf -v __pilot_marker "$__pilot_start" "$__pilot_id"
	__pilot_word=${histchars-!^}
	if [[ -o histexpand && ( $__pilot_loaded = *"${__pilot_word:0:1}"* || $__pilot_loaded = *"${__pilot_word:1:1}"* ) ]]; then
		__pilot_had_bang=1
		builtin set +H
	fi
	if [[ $__pilot_loaded = *#* ]] && ! builtin shopt -q interactive_comments; then
		__pilot_lacked_comments=1
		builtin shopt -s interactive_comments
	fi
	[[ $__pilot_action != keep ]] || builtin history -s -- "$__pilot_loaded"
	__pilot_line_start=" ${__pilot_loaded:0:60}" __pilot_line_start=${__pilot_line_start%%$'\n'*}
	__pilot_ignore=" ${__pilot_line_start:1}" __pilot_ignore="${__pilot_ignore//[!a-zA-Z0-9]/?}*:"
	if __pilot_may_set HISTIGNORE; then HISTIGNORE=$__pilot_ignore${HISTIGNORE-}; else __pilot_in_history=1; fi
	__pilot_ready_guard
	# If Ctrl-C comes just as a line is entered, bash drops its first character and runs the rest.
	__pilot_accept " $__pilot_loaded"
}

# A preexec hook or a DEBUG trap takes the newest entry in the history for the line that is starting, so for
# them the agent's line is put there. It is taken out once they have seen it, or else when the command ends.
__pilot_show_agents_line() {
	[[ -n ${__pilot_loaded-} && $__pilot_action = run ]] || builtin return 0
	builtin local "HISTCONTROL=" "HISTIGNORE="
	builtin history -s -- " $__pilot_loaded"
	__pilot_in_history=1
}

__pilot_forget_agents_line() {
	[[ -n ${__pilot_in_history-} ]] || builtin return 0
	__pilot_in_history=
	__pilot_read_newest
	[[ $__pilot_entry != "$__pilot_line_start"* ]] || builtin history -d "$__pilot_number"
}

# Takes back what was changed for the agent's line.
__pilot_restore() {
	[[ -z ${__pilot_had_bang-} ]] || builtin set -H
	[[ -z ${__pilot_lacked_comments-} ]] || builtin shopt -u interactive_comments
	if [[ -n ${__pilot_ignore-} && ${HISTIGNORE-} = *"$__pilot_ignore"* ]]; then
		builtin printf -v HISTIGNORE %s "${HISTIGNORE/"$__pilot_ignore"/}"
		[[ -n $HISTIGNORE ]] || builtin unset HISTIGNORE
	fi
	__pilot_had_bang= __pilot_lacked_comments= __pilot_ignore= __pilot_loaded=
	__pilot_forget_agents_line
	__pilot_lower_guard
}
