# The hook for bash, 3.2 and later. It starts no process for a prompt, and sets no DEBUG trap, which
# themes use and which slows loops. So it writes the person's command down only when that has ended.
#
# __pilot_first runs before the person's PROMPT_COMMAND, while $? is still the command's. __pilot_last runs
# after it. PS0, which bash expands as a command starts, counts the starts; bash 3.2 has no PS0.

# If PROMPT_COMMAND is exported, these do nothing in a child shell, and keep $?.
# The && hides a failure from set -e, and the redirection hides us from set -x.
# "local" fails outside a function, so __pilot_caller is set only if a theme has moved the call into one.
# FUNCNAME alone cannot tell that: after Ctrl-C in a sourced file, bash 3.2 leaves a stale name in it.
__pilot_caller=
__pilot_enter='__pilot_code=$?; "builtin" local __pilot_caller=${FUNCNAME-};'
__pilot_call_first='{ case ${__pilot_version-} in "") (exit $?) ;; *) '$__pilot_enter' __pilot_first "$__pilot_code" "$__pilot_caller" ;; esac && :; } 2>/dev/null'
__pilot_call_last='{ case ${__pilot_version-} in ?*) '$__pilot_enter' __pilot_last "$__pilot_code" "$__pilot_caller" ;; esac && :; } 2>/dev/null'
__pilot_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
__pilot_starts=${__pilot_starts-0} __pilot_ready=${__pilot_ready-0}

# An expression for the time in microseconds. Before version 5, bash tells only whole seconds.
# It becomes part of PS0, where it is found again by its text, so that must be the same each time the hook is loaded.
__pilot_shell_began=$((__pilot_epoch - SECONDS))
__pilot_clock='${EPOCHREALTIME/[.,]}'
[[ -n ${EPOCHREALTIME-} ]] || __pilot_clock='(__pilot_shell_began+SECONDS)*1000000'
builtin eval "__pilot_tick() { __pilot_now=\$(($__pilot_clock)); }"

# These set variables by arithmetic in a subscript. PS0 expands to the start marker, and PS2 to nothing.
__pilot_ps0='${__pilot_marker[__pilot_ready=0,__pilot_starts++,__pilot_began='$__pilot_clock',0]-}'
__pilot_ps2='${__pilot_marker[__pilot_ready=0,1]-}'
__pilot_marker=("")

__pilot_has_ps0() { ((__pilot_version >= 404)) && builtin shopt -q promptvars; }

# bash-preexec, which iTerm2's integration includes, needs both ends of PROMPT_COMMAND, and has its own list of hooks.
__pilot_under_preexec() { [[ ${PROMPT_COMMAND[*]-} = *__bp_* ]]; }

# Puts our two calls in their places. The person's rc file may have moved or removed them.
__pilot_install() {
	[[ "${PROMPT_COMMAND[*]-} ${precmd_functions[*]-}" = "${__pilot_order-}" ]] || __pilot_reorder
}

__pilot_reorder() {
	builtin local theirs="${PROMPT_COMMAND-}"
	theirs=${theirs#"$__pilot_call_first"} theirs=${theirs#$'\n'} theirs=${theirs%$'\n'"$__pilot_call_last"}
	theirs=${theirs//"$__pilot_call_first"/:} theirs=${theirs//"$__pilot_call_last"/:}
	# Until its first prompt, bash-preexec has only its installer there, which will take the front.
	[[ $theirs = __bp_precmd_invoke_cmd* || ${PROMPT_COMMAND[*]-} = *__bp_install* ]] || theirs=$__pilot_call_first${theirs:+$'\n'$theirs}
	if __pilot_under_preexec; then
		[[ ${precmd_functions[*]-} = __pilot_first*__pilot_last ]] || __pilot_join_preexec
		[[ ${PROMPT_COMMAND[7770]-} != "$__pilot_call_last" ]] || builtin unset 'PROMPT_COMMAND[7770]'
	elif ((__pilot_version < 501)); then
		theirs+=$'\n'$__pilot_call_last
	elif [[ ${PROMPT_COMMAND[*]-} != *" $__pilot_call_last"* ]]; then
		# An element of its own gets the command's $? too, and outlives an assignment to PROMPT_COMMAND.
		builtin printf -v 'PROMPT_COMMAND[7770]' %s "$__pilot_call_last"
	fi
	# Unlike an assignment, this is not fatal if the variable has become read-only.
	[[ $theirs = "${PROMPT_COMMAND-}" ]] || builtin printf -v PROMPT_COMMAND %s "$theirs"
	__pilot_order="${PROMPT_COMMAND[*]-} ${precmd_functions[*]-}"
	__pilot_spare_editor
}

# This must not run at every prompt: if Ctrl-C comes during an assignment to an array, bash reads an end of file and exits.
__pilot_join_preexec() {
	builtin local hook hooks
	hooks=(__pilot_first)
	for hook in ${precmd_functions[@]+"${precmd_functions[@]}"}; do [[ $hook = __pilot_* ]] || hooks+=("$hook"); done
	precmd_functions=("${hooks[@]}" __pilot_last)
}

__pilot_is_installed() { [[ ${PROMPT_COMMAND[*]-} = *__pilot_last* ]] || __pilot_under_preexec; }

# The arguments of these two are $? and the function that calls them, if any. bash-preexec gives neither.
__pilot_first() {
	builtin local code="${1-$?}" caller="${2-${FUNCNAME[1]-}}"
	# Whatever has got in front of us may have changed $?, so then say nothing.
	case $caller in
	"") [[ $PROMPT_COMMAND != "$__pilot_call_first"* ]] || __pilot_report "$code" ;;
	__bp_*) [[ "${PROMPT_COMMAND[*]} ${precmd_functions[*]}" != "$__pilot_order" ]] || __pilot_report "$code" ;;
	esac
	builtin return "$code"
}

__pilot_last() {
	builtin local code="${1-$?}" caller="${2-${FUNCNAME[1]-}}"
	((__pilot_version < 501)) || [[ -n $caller${__pilot_reported-} ]] || __pilot_report "$code"
	__pilot_install
	# A theme such as starship runs the old PROMPT_COMMAND from a function of its own, with more to follow.
	[[ ${caller:-__bp_} = __bp_* ]] || builtin return "$code"
	if [[ -n $__pilot_id ]]; then
		# The agent's command could not be reported. termpilot will ask for it, while $? is still its own.
		__pilot_unreported=$__pilot_id __pilot_id=
		__pilot_restore
	else
		__pilot_unreported=
		[[ -n ${__pilot_reported-} ]] || __pilot_report "?"
		__pilot_prepare
	fi
	__pilot_starts=0 __pilot_reported=
	builtin return "$code"
}

# Records the end of what ran, if anything did. Argument: its exit code.
__pilot_report() {
	[[ -z ${__pilot_reported-} ]] || builtin return 0
	__pilot_reported=1 __pilot_ready=0
	if [[ -n $__pilot_id ]]; then
		__pilot_report_agents "$1" "$__pilot_id"
	elif ((__pilot_starts > 0)) || { [[ -n ${__pilot_where-} ]] && ! __pilot_has_ps0; }; then
		__pilot_report_persons "$1" "$__pilot_name-$__pilot_prompts"
	fi
}

# Arguments: the exit code and the command's id.
__pilot_report_agents() {
	__pilot_id=
	case $__pilot_starts in 0) builtin set -- never "$2" ;; 1) ;; *) builtin set -- "?" "$2" ;; esac
	__pilot_tick
	__pilot_write end "$2" "${__pilot_now}us" "$PWD" "$1"
	[[ $1 = never ]] || __pilot_mark_end "$2" "$1"
	__pilot_restore
}

# Gets ready for the next line, and records the prompt.
__pilot_prepare() {
	builtin local can="bash=${BASH_VERSINFO[0]} records" letter=é breaks
	__pilot_prompts=$((__pilot_prompts + 1)) __pilot_where=$PWD __pilot_marker=
	__pilot_note_history
	((${#letter} > 1)) || can+=" utf8"
	[[ -t 1 ]] || can+=" redirected"
	if __pilot_has_ps0; then
		[[ ${PS0-} = *"$__pilot_ps0" ]] || { PS0=${PS0-} && PS0=${PS0//"$__pilot_ps0"/}$__pilot_ps0; }
		[[ ${PS2-} = *"$__pilot_ps2"* ]] || PS2=$__pilot_ps2${PS2-}
		[[ -z $__pilot_invisible ]] || builtin printf -v __pilot_marker "$__pilot_start" "$__pilot_name-$__pilot_prompts"
		if [[ ( -o emacs || -o vi ) && -z ${BLE_VERSION-} ]]; then
			[[ -n $__pilot_bound ]] || __pilot_bind
			can+=" key"
		fi
		[[ $PS0 = "$__pilot_ps0" ]] || { breaks=${PS0//\\n/$'\n'} breaks=${breaks//[!$'\n']/} can+=" preamble=${#breaks}"; }
	fi
	[[ $can = *" key"* ]] || ! builtin bind -q bracketed-paste-begin >/dev/null || can+=" paste"
	__pilot_ready=1
	__pilot_write_prompt "$can"
}

# termpilot_claim calls these two.
__pilot_begin() {
	__pilot_starts=1 __pilot_reported=
	__pilot_install || :
}

__pilot_resume() {
	[[ ${__pilot_unreported:-$__pilot_id} = "$__pilot_text" ]] && ((__pilot_starts <= 1)) || builtin return
	__pilot_id=$__pilot_text
	__pilot_begin
}

__pilot_install

# This turns off the hook of termpilot's first release, which would vie with this one for the front of PROMPT_COMMAND.
builtin unset __tp_hook __tp_mark
