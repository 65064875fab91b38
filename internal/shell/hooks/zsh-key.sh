# The part of zsh's hook that answers a request when the key is pressed.

# Binds Ctrl-^ again wherever an rc file has bound it to something else, or has changed to the other editing mode.
# Each widget of ours has a number, which is the place in __pilot_their_keys of what the key was bound to before.
__pilot_bind() {
	for __pilot_word in main vicmd; do
		__pilot_capture builtin bindkey -M $__pilot_word '^^' || builtin return
		builtin set -- "${${__pilot_output#* }%$'\n'}"
		[[ $1 != __pilot_key<-> ]] || builtin continue
		[[ $1 != (__pilot_key|undefined-key|self-insert) ]] || builtin set -- -
		((${__pilot_their_keys[(Ie)$1]:-0})) || __pilot_their_keys+=($1)
		builtin set -- __pilot_key$__pilot_their_keys[(Ie)$1]
		builtin zle -N $1 __pilot_key
		builtin bindkey -M $__pilot_word '^^' $1
	done
}

# The line editor runs this for Ctrl-^.
__pilot_key() {
	{
		__pilot_plainly __pilot_take_request || builtin :
		if [[ -n ${__pilot_accepted-} && $BUFFER = *"#"* && ! -o interactive_comments ]]; then
			builtin setopt interactive_comments
			__pilot_plainly builtin eval __pilot_comments=1
		fi
	} 2>/dev/null
	[[ -z $__pilot_their_widget ]] || builtin zle "$__pilot_their_widget" -w
}

# Answers the request. If there is none, it does what the person has bound the key to, or leaves that to __pilot_key.
__pilot_take_request() {
	__pilot_their_widget=
	__pilot_tidy_kill_ring
	if ! __pilot_read_request; then
		builtin set -- "$__pilot_their_keys[${WIDGET#__pilot_key}]"
		case $1 in
		\"*) builtin zle -U -- "${(g:ceo:)${(Q)1}}" ;;
		-) ;;
		*) __pilot_their_widget=$1 ;;
		esac
	elif ((epochtime[1] > __pilot_deadline)); then
		__pilot_answer late
	elif [[ $CONTEXT != start ]]; then
		__pilot_answer nested
	elif [[ -n $BUFFER ]] && ! __pilot_is_noise $BUFFER; then
		__pilot_answer draft
	elif ((PENDING + KEYS_QUEUED_COUNT > 0)); then
		builtin return # unanswered, since the key that is waiting may be the one for this request
	elif [[ $__pilot_action = check ]]; then
		builtin print -l -- ${${(M)${(@s.:.)${(j.:.)${(v)jobstates}}}:#<->=*}%%=*} >>$__pilot_dir/request
		__pilot_answer empty
	elif [[ $__pilot_action = tidy ]]; then
		# A line that the history has ignored stays under Up until the next. One that is only a space takes it away.
		__pilot_answer tidied && BUFFER=" " && builtin zle .accept-line
	elif [[ $__pilot_action = resume ]]; then
		__pilot_answer resumed && __pilot_resume && builtin zle .accept-line
	elif [[ $__pilot_action != stop ]]; then
		# Ignore Ctrl-C until this function returns, so that no line is left half entered. If the person
		# has a trap, zsh might not put that back: it does not for one that was set in a deeper function.
		__pilot_describe_trap INT INT
		[[ -n $__pilot_word ]] || builtin trap "" INT
		__pilot_claim && __pilot_load
	fi
}

# The set-up line was pasted, and so is in the kill ring. Beneath it may be the keys that the person had pressed just before.
__pilot_tidy_kill_ring() {
	[[ -n $__pilot_typed && ${CUTBUFFER-} = *$__pilot_typed* ]] || builtin return 0
	CUTBUFFER=$killring[1] killring=("${(@)killring[2,-1]}" "")
	[[ $CUTBUFFER = *'%^%' ]] || builtin return 0
	LBUFFER=${CUTBUFFER[1,-4]}$LBUFFER CUTBUFFER=$killring[1] killring=("${(@)killring[2,-1]}" "")
}

# Enters the request's line, so that zsh takes it just as it is written.
__pilot_load() {
	BUFFER=${(g::)__pilot_line} POSTDISPLAY=
	CURSOR=$#BUFFER
	if [[ $BUFFER = *[${histchars[1,2]}]* ]] && __pilot_may_set histchars; then
		__pilot_histchars=$histchars
		histchars=$'\1\2'$histchars[3]
	fi
	[[ $preexec_functions[-1] = __pilot_preexec && $zshaddhistory_functions[-1] = __pilot_history ]] || __pilot_install
	__pilot_accepted=$__pilot_action __pilot_marked=1 __pilot_began=
	__pilot_ready_guard
	# The line goes to a history of its own, which lasts until the person's preexec hooks have seen it. Refusing it would leave it under Up.
	if [[ $__pilot_action = run ]] && __pilot_may_set HISTFILE && __pilot_may_set HISTSIZE && __pilot_may_set SAVEHIST; then
		builtin fc -p && __pilot_pushed=1
	fi
	builtin zle .accept-line
}

__pilot_pop_history() {
	[[ -z $__pilot_pushed ]] || builtin fc -P
	__pilot_pushed=
}

# Takes back what was changed for the line to be read.
__pilot_restore() {
	[[ -z ${__pilot_comments-} ]] || builtin unsetopt interactive_comments
	__pilot_plainly __pilot_restore_variables
}

__pilot_restore_variables() {
	[[ -z $__pilot_histchars ]] || histchars=$__pilot_histchars
	__pilot_histchars= __pilot_comments=
}
