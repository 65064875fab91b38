# The part of bash's hook that answers a request when the key is pressed.

__pilot_bound=

# Ctrl-^ is a macro of two keys, since a function cannot accept the line. The first
# key runs __pilot_key, which binds the second to accept-line if there is a line to run.
__pilot_bind() {
	builtin local keymap
	for keymap in emacs vi-insert vi-command; do
		builtin bind -m $keymap '"\C-^": "\e[7770~\e[7771~"' '"\e[7771~": ""'
		builtin bind -m $keymap -x '"\e[7770~": __pilot_key "$_" 2>/dev/null'
	done
	__pilot_bound=1
}

# The binding is a simple command, since at a second prompt bash would misread any other. Its argument keeps $_.
__pilot_key() { __pilot_take_request || builtin :; }

__pilot_take_request() {
	builtin bind '"\e[7771~": ""'
	__pilot_read_request || builtin return
	__pilot_tick
	if ((__pilot_now / 1000000 > __pilot_deadline)); then
		__pilot_answer late
	elif [[ -n $READLINE_LINE ]] && ! __pilot_is_noise "$READLINE_LINE"; then
		__pilot_answer draft
	elif ((!__pilot_ready)) && __pilot_is_installed && [[ -z ${__pilot_unreported-} || $__pilot_starts != 0 ]]; then
		__pilot_answer nested
	elif builtin read -t 0; then
		builtin return # unanswered, since the key that is waiting may be the one for this request
	elif [[ $__pilot_action = check ]]; then
		__pilot_answer empty
	elif [[ $__pilot_action = resume ]]; then
		__pilot_answer resumed && __pilot_resume && __pilot_accept ""
	elif ((!__pilot_ready)); then
		# The hook had been displaced. An empty line brings a prompt at which it is ready.
		__pilot_answer reinstalled && __pilot_id= __pilot_starts=0 && __pilot_install && __pilot_accept ""
	elif __pilot_claim; then
		__pilot_load
	fi
}

__pilot_accept() {
	READLINE_LINE=$1 READLINE_POINT=${#1}
	builtin bind '"\e[7771~": accept-line'
}

# Enters the request's line, so that bash takes it just as it is written.
__pilot_load() {
	builtin local line pattern
	builtin printf -v line %b "$__pilot_line"
	builtin printf -v __pilot_marker "$__pilot_start" "$__pilot_id"
	if [[ $- = *H* && $line = *[\!^]* ]]; then
		__pilot_had_bang=1
		builtin set +H
	fi
	if [[ $line = *#* ]] && ! builtin shopt -q interactive_comments; then
		__pilot_lacked_comments=1
		builtin shopt -s interactive_comments
	fi
	[[ $__pilot_action != keep ]] || builtin history -s -- "$line"
	pattern=${line:0:60} pattern=${pattern%%$'\n'*}
	__pilot_ignore=" ${pattern//[!a-zA-Z0-9]/?}*:"
	builtin printf -v HISTIGNORE %s "$__pilot_ignore${HISTIGNORE-}"
	# If Ctrl-C comes just as a line is entered, bash drops its first character and runs the rest.
	__pilot_accept " $line"
}

# Takes back what __pilot_load changed.
__pilot_restore() {
	[[ -z ${__pilot_had_bang-} ]] || builtin set -H
	[[ -z ${__pilot_lacked_comments-} ]] || builtin shopt -u interactive_comments
	if [[ -n ${__pilot_ignore-} && ${HISTIGNORE-} = *"$__pilot_ignore"* ]]; then
		HISTIGNORE=${HISTIGNORE/"$__pilot_ignore"/}
		[[ -n $HISTIGNORE ]] || builtin unset HISTIGNORE
	fi
	__pilot_had_bang= __pilot_lacked_comments= __pilot_ignore=
}
