# The hook for bash, 3.2 and later. It starts no process for a prompt, and sets no DEBUG trap, which
# themes use and which slows loops. So it writes the person's command down only when that has ended.
#
# __pilot_front runs before the person's PROMPT_COMMAND, while $? is still the command's. __pilot_back runs
# after it. PS0, which bash expands as a command starts, counts the starts; bash 3.2 has no PS0.

# Sets a variable that holds text of ours, and takes any other text that it held out of one of the person's variables.
# Arguments: the names of the two variables, what to leave in the place of the old text, and the new text.
__pilot_set_text() {
	if [[ -n ${!1-} && ${!1} != "$4" && ${!2-} = *"${!1}"* ]]; then
		__pilot_word=${!2//"${!1}"/$3}
		builtin printf -v "$2" %s "$__pilot_word"
	fi
	builtin printf -v "$1" %s "$4"
}

# These two are parsed at each prompt, under the person's aliases, so they hold no bare word. The && hides a failure from
# set -e, and the redirection hides us from set -x. If PROMPT_COMMAND is exported, in a child shell they only keep $?.
# A redirection is the only place where BASH_COMMAND is still the person's. What takes it from there expands to nothing.
__pilot_at_front=__pilot_front __pilot_at_back=__pilot_back __pilot_empty=
__pilot_word='${__pilot_empty+${__pilot_empty/x/"${__pilot_ran[0]:=${BASH_COMMAND-}}"}}'
__pilot_set_text __pilot_call_first PROMPT_COMMAND "builtin :" \
	'{ "${__pilot_at_front-eval}" "__pilot_status() { return $?; } #" "$?" "${__pilot_at_front+$_}" "${PIPESTATUS[@]-}" || \builtin :
} 2>"/dev/null'"$__pilot_word"'"
{ __pilot_status "${__pilot_last_word-}" && \builtin : "${__pilot_last_word-}"; } 2>/dev/null'
__pilot_set_text __pilot_call_last PROMPT_COMMAND "builtin :" '{ "${__pilot_at_back-:}" "$?" && \builtin :; } 2>/dev/null'

# __pilot_clock is the time in microseconds, for PS0. Before version 5, bash tells only whole seconds.
if [[ ${EPOCHREALTIME-} = [0-9]*[.,][0-9][0-9][0-9][0-9][0-9][0-9] ]]; then
	__pilot_clock='10#0${EPOCHREALTIME+${EPOCHREALTIME/[.,]}}'
	builtin eval "__pilot_tick() { __pilot_now=\$(($__pilot_clock)); }"
elif ((__pilot_version >= 402)); then
	__pilot_clock='\D{%s}000000'
	__pilot_tick() { builtin printf -v __pilot_now '%(%s)T000000' -1; }
else
	__pilot_clock=0 __pilot_shell_began=$((__pilot_epoch - SECONDS))
	__pilot_tick() { __pilot_now=$(((__pilot_shell_began + SECONDS) * 1000000)); }
fi

# These set variables by arithmetic in a subscript. PS0 expands to the start marker for a line's first command, and PS2 to nothing.
# The variables are arrays of one element, since "set -a" exports no array.
# \! is the number of the history's newest entry, or before version 5 of the next one. For an empty history it is 1 all the same.
__pilot_word='__pilot_entered=\!>1?\!-'$((__pilot_version < 500))':${HISTCMD+HISTCMD}-1'
__pilot_word+=",__pilot_began=__pilot_starts?__pilot_began:$__pilot_clock"
__pilot_set_text __pilot_ps0 PS0 "" '${__pilot_marker[__pilot_ready=0,'"$__pilot_word"',__pilot_starts++]-}'
__pilot_set_text __pilot_ps2 PS2 "" '${__pilot_marker[__pilot_ready=0,1]-}'
__pilot_marker[0]=${__pilot_marker-} __pilot_ready[0]=${__pilot_ready-0}
__pilot_began[0]=${__pilot_began-0} __pilot_starts[0]=${__pilot_starts-0}

# The line that loaded the hook is no command of the person's, though an older hook may have seen it start.
[[ -z $__pilot_typed ]] || __pilot_starts=0 __pilot_where=

# bash-preexec, which iTerm2's integration includes, needs both ends of PROMPT_COMMAND, and has its own lists of hooks.
__pilot_under_preexec() { [[ ${PROMPT_COMMAND[*]-} = *__bp_* ]]; }

# Puts our two calls in their places. The person's rc file may have moved or removed them.
__pilot_install() {
	[[ "${PROMPT_COMMAND[@]-} ${precmd_functions[@]-} ${preexec_functions[@]-}" = "${__pilot_order-}" ]] || __pilot_reorder
}

__pilot_reorder() {
	builtin local "__pilot_theirs=${PROMPT_COMMAND-}" "__pilot_nothing=builtin :"
	__pilot_theirs=${__pilot_theirs#"$__pilot_call_first"} __pilot_theirs=${__pilot_theirs#$'\n'}
	__pilot_theirs=${__pilot_theirs%"$__pilot_call_last"} __pilot_theirs=${__pilot_theirs%$'\n'}
	__pilot_theirs=${__pilot_theirs//"$__pilot_call_first"/$__pilot_nothing}
	__pilot_theirs=${__pilot_theirs//"$__pilot_call_last"/$__pilot_nothing}
	__pilot_is_followed=${__pilot_theirs:+1}
	# Until its first prompt, bash-preexec has only its installer there, which will take the front.
	if [[ $__pilot_theirs != __bp_precmd_invoke_cmd* && ${PROMPT_COMMAND[*]-} != *__bp_install* ]]; then
		__pilot_theirs=$__pilot_call_first${__pilot_theirs:+$'\n'$__pilot_theirs}
	fi
	if __pilot_under_preexec; then
		__pilot_join_preexec
		__pilot_drop_element
	elif ((__pilot_version < 501)); then
		__pilot_theirs+=$'\n'$__pilot_call_last
	elif [[ ${PROMPT_COMMAND[__pilot_element]-} != "$__pilot_call_last" || ${PROMPT_COMMAND[*]} != *"$__pilot_call_last" ]]; then
		# An element of its own gets the command's $? too, and outlives an assignment to PROMPT_COMMAND.
		__pilot_drop_element
		for __pilot_word in "${!PROMPT_COMMAND[@]}"; do ((__pilot_word < __pilot_element)) || __pilot_element=$((__pilot_word + 1)); done
		builtin printf -v "PROMPT_COMMAND[$__pilot_element]" %s "$__pilot_call_last"
	fi
	# Unlike an assignment, this is not fatal if the variable has become read-only.
	[[ $__pilot_theirs = "${PROMPT_COMMAND-}" ]] || builtin printf -v PROMPT_COMMAND %s "$__pilot_theirs"
	__pilot_order="${PROMPT_COMMAND[@]-} ${precmd_functions[@]-} ${preexec_functions[@]-}"
	__pilot_spare_editor
}

__pilot_element=${__pilot_element-7770}
__pilot_drop_element() { [[ ${PROMPT_COMMAND[__pilot_element]-} != *__pilot_* ]] || builtin unset "PROMPT_COMMAND[$__pilot_element]"; }

# Only a list that is out of order is assigned: if Ctrl-C comes during an assignment to an array, bash reads an end of file and exits.
__pilot_join_preexec() {
	__pilot_may_set precmd_functions preexec_functions || builtin return 0
	if [[ ${precmd_functions[*]-} != __pilot_first*__pilot_last ]]; then
		__pilot_list_theirs "${precmd_functions[@]-}"
		precmd_functions=(__pilot_first ${__pilot_hooks[@]+"${__pilot_hooks[@]}"} __pilot_last)
	fi
	if [[ ${preexec_functions[*]-} != *__pilot_preexec ]]; then
		__pilot_list_theirs "${preexec_functions[@]-}"
		preexec_functions=(${__pilot_hooks[@]+"${__pilot_hooks[@]}"} __pilot_preexec)
	fi
}

# Sets __pilot_hooks to those of its arguments that are not ours.
__pilot_list_theirs() {
	__pilot_hooks=()
	for __pilot_word; do [[ -z $__pilot_word || $__pilot_word = __pilot_* ]] || __pilot_hooks+=("$__pilot_word"); done
}

__pilot_is_installed() { [[ ${PROMPT_COMMAND[*]-} = *"$__pilot_call_last"* ]] || __pilot_under_preexec; }

# bash-preexec calls these three. If something has got in front of it, $? may have been changed, so then the first says nothing.
__pilot_first() { __pilot_unexported __pilot_report_if_first "$?" || builtin :; } 2>/dev/null
__pilot_last() { __pilot_unexported __pilot_end_round || builtin :; } 2>/dev/null
__pilot_preexec() { __pilot_unexported __pilot_note_start || builtin :; } 2>/dev/null

# Under bash-preexec, only the line's first simple command can be known.
__pilot_note_start() {
	! __pilot_under_preexec || __pilot_ran[0]=${BASH_COMMAND-}
	__pilot_forget_agents_line
}

__pilot_report_if_first() {
	__pilot_under_preexec && [[ "${PROMPT_COMMAND[@]-} ${precmd_functions[@]-} ${preexec_functions[@]-}" = "$__pilot_order" ]] &&
		__pilot_report "$1"
}

# PROMPT_COMMAND calls these two. ble.sh runs all of that from a function, and a theme such as starship runs an old copy
# of it from one of its own. So __pilot_depth notes how deep the round's first call is, and a deeper one is from a copy.
__pilot_front() { __pilot_unexported __pilot_begin_round "$@"; }
__pilot_back() {
	__pilot_unexported __pilot_finish_round "$1"
	builtin return "$1"
}

# Arguments: text that only a child shell uses, and then $?, $_ and PIPESTATUS as the command left them.
__pilot_begin_round() {
	__pilot_depth=${__pilot_depth:-${#FUNCNAME[@]}}
	# Whatever has got in front of us may have changed $?, so then say nothing.
	[[ ${PROMPT_COMMAND-} != "$__pilot_call_first"* ]] || __pilot_report "$2"
	__pilot_code=$2 __pilot_last_word=$3
	builtin shift 3
	(($# < 2)) || [[ -z $__pilot_is_followed ]] || __pilot_repeat_pipeline "$@"
}

# Gives the person's PROMPT_COMMAND the $? that ours found.
__pilot_status() { builtin return "$__pilot_code"; }
__pilot_return() { builtin return "$1"; }

# Only a pipeline sets PIPESTATUS, and a function or eval around it sets that again. So for one use, __pilot_status becomes
# an alias for a pipeline whose parts exit with the arguments. If that succeeds, "||" passes by the rest of its line.
__pilot_repeat_pipeline() {
	builtin local "__pilot_pipeline=" "__pilot_result=0"
	for __pilot_word; do
		[[ -n $__pilot_word && $__pilot_word != *[!0-9]* ]] || builtin return 0
		__pilot_pipeline+=" | __pilot_return $__pilot_word"
		[[ -o pipefail && $__pilot_word = 0 ]] || __pilot_result=$__pilot_word
	done
	__pilot_pipeline=${__pilot_pipeline# | }
	((__pilot_result == __pilot_code)) || (((__pilot_result == 0) == __pilot_code)) || builtin return 0
	((__pilot_result == __pilot_code)) || __pilot_pipeline="! $__pilot_pipeline"
	((__pilot_code != 0)) || __pilot_pipeline+='; } 2>/dev/null || { \builtin :'
	builtin shopt -q expand_aliases || __pilot_lacked_aliases=1
	builtin shopt -s expand_aliases
	builtin alias "__pilot_status=__pilot_drop_alias \"\$__pilot_last_word\"; $__pilot_pipeline"
}

__pilot_drop_alias() {
	builtin unalias __pilot_status
	[[ -z ${__pilot_lacked_aliases-} ]] || { builtin shopt -u expand_aliases && builtin unset __pilot_lacked_aliases; }
}

# Argument: $?, which from bash 5.1 is still the command's, unless a function has been put around us.
__pilot_finish_round() {
	if ((__pilot_version >= 501)); then
		((${#FUNCNAME[@]} > 3)) || __pilot_report "$1"
	elif ((${#FUNCNAME[@]} > ${__pilot_depth:-999})); then
		builtin return 0
	fi
	__pilot_end_round
}

__pilot_end_round() {
	builtin local "__pilot_is_early="
	! __pilot_may_load_later || __pilot_is_early=1
	__pilot_install
	if [[ -n $__pilot_id ]]; then
		# The agent's command could not be reported. termpilot will ask for it, while $? is still its own.
		__pilot_unreported=$__pilot_id __pilot_id=
		__pilot_restore
	else
		__pilot_unreported=
		__pilot_report "?"
		__pilot_prepare
	fi
	__pilot_starts=0 __pilot_reported= __pilot_depth= __pilot_stale=$__pilot_is_early __pilot_ran_before=$__pilot_ran __pilot_ran[0]=
}

# Records the end of what ran, if anything did, and only once in a round. Argument: its exit code.
__pilot_report() {
	[[ -z ${__pilot_reported-} ]] || builtin return 0
	__pilot_reported=1 __pilot_ready=0
	__pilot_locate
	if [[ -n $__pilot_id ]]; then
		__pilot_report_agents "$1" "$__pilot_id"
	elif ((__pilot_starts > 0)) || [[ -n ${__pilot_where-} && -z $__pilot_counts_starts ]]; then
		__pilot_report_persons "$1" "$__pilot_name-$__pilot_prompts"
	fi
}

# Arguments: the exit code and the command's id.
__pilot_report_agents() {
	__pilot_id=
	case $__pilot_starts in 0) builtin set -- never "$2" ;; 1) ;; *) builtin set -- "?" "$2" ;; esac
	__pilot_restore
	__pilot_tick
	__pilot_write end "$2" "${__pilot_now}us" "$__pilot_here" "$1" "${__pilot_prevented-}"
	[[ $1 = never ]] || __pilot_mark_end "$2" "$1"
	__pilot_prevented=
}

# Gets ready for the next line, and records the prompt.
__pilot_prepare() {
	builtin local "__pilot_can=bash=${BASH_VERSINFO[0]} records" "__pilot_letter=é"
	__pilot_locate
	__pilot_prompts=$((__pilot_prompts + 1)) __pilot_where=$__pilot_here __pilot_marker= __pilot_counts_starts=
	__pilot_note_history
	((${#__pilot_letter} > 1)) || __pilot_can+=" utf8"
	[[ -t 1 ]] || __pilot_can+=" redirected"
	[[ ! -o errexit ]] || __pilot_can+=" errexit"
	[[ -o emacs || -o vi ]] || __pilot_can+=" plain"
	if __pilot_join_prompts; then
		__pilot_counts_starts=1
		[[ -z $__pilot_invisible ]] || builtin printf -v __pilot_marker "$__pilot_start" "$__pilot_name-$__pilot_prompts"
		! __pilot_bind || __pilot_can+=" key jobs"
		if [[ $PS0 != "$__pilot_ps0" ]]; then
			__pilot_word=${PS0//\\n/$'\n'} __pilot_word=${__pilot_word//[!$'\n']/}
			__pilot_can+=" preamble=${#__pilot_word}"
		fi
	fi
	[[ $__pilot_can = *" key"* ]] || ! builtin bind -q bracketed-paste-begin >/dev/null || __pilot_can+=" paste"
	__pilot_ready=1
	__pilot_write_prompt "$__pilot_can guards"
}

# Puts our parts in PS0 and PS2. It fails if they cannot be put there, or would not be expanded.
__pilot_join_prompts() {
	((__pilot_version >= 404)) || builtin return 1
	__pilot_word=${PS0-} __pilot_word=${__pilot_word//"$__pilot_ps0"/}
	if ! builtin shopt -q promptvars; then # our parts would show as they are
		[[ ${PS0-} = "$__pilot_word" ]] || builtin printf -v PS0 %s "$__pilot_word"
		[[ ${PS2-} != "$__pilot_ps2"* ]] || builtin printf -v PS2 %s "${PS2#"$__pilot_ps2"}"
		builtin return 1
	fi
	[[ ${PS2-} = *"$__pilot_ps2"* ]] || builtin printf -v PS2 %s "$__pilot_ps2${PS2-}"
	[[ ${PS0-} = *"$__pilot_ps0" ]] || builtin printf -v PS0 %s "$__pilot_word$__pilot_ps0"
	[[ ${PS0-} = *"$__pilot_ps0"* ]]
}

# termpilot_claim calls these two.
__pilot_begin() {
	__pilot_starts=1 __pilot_reported=
	[[ $__pilot_action = resume ]] || __pilot_ready_guard
	__pilot_install || builtin :
}

__pilot_resume() {
	[[ ${__pilot_unreported:-$__pilot_id} = "$__pilot_text" ]] && ((__pilot_starts <= 1)) || builtin return 1
	__pilot_id=$__pilot_text
	__pilot_begin
}

# A handler does not survive exec, so that for URG shows in the process table that the hook is still there.
# Without one for XFSZ, a write to the journal would end the shell once `ulimit -f` is below its size.
__pilot_capture builtin trap -p URG XFSZ 2>/dev/null || builtin :
[[ $__pilot_output = *XFSZ* ]] || builtin trap '\builtin :' XFSZ
[[ $__pilot_output = *URG* && $__pilot_output != *"':' "*URG* ]] || builtin trap '{ \__pilot_on_urgent "$_"; } 2>/dev/null' URG

__pilot_counts_starts=${__pilot_counts_starts-} __pilot_order=
__pilot_install
