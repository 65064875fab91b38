# The hook for zsh. Each entry point discards stderr, to hide from set -x, and ends with "|| builtin :", since
# a hook that fails keeps the later ones from running. "emulate -L" sets the person's options aside until a function
# returns, so options and traps that must last are changed outside it, in code that works under any options.

builtin zmodload zsh/datetime
builtin zmodload zsh/parameter

# zsh's read takes a system call for each byte, so these two replace those of common.sh.
__pilot_read_request() {
	builtin local -a __pilot_lines
	__pilot_lines=("${(@f)"$(<$__pilot_dir/request)"}")
	builtin set -- ${(s: :)__pilot_lines[1]}
	[[ $2 = $$ && $#__pilot_lines -le 3 ]] || builtin return 1
	__pilot_request=$1 __pilot_deadline=$3 __pilot_action=$4 __pilot_start=$5 __pilot_end=$6 __pilot_programs=$7
	__pilot_text=${__pilot_lines[2]%$__pilot_line_end} __pilot_line=${__pilot_lines[3]%$__pilot_line_end}
}

__pilot_first_answer() {
	builtin local -a __pilot_lines
	__pilot_lines=("${(@f)"$(<$__pilot_dir/request)"}")
	__pilot_word=${${${(M)__pilot_lines[4,-1]:#$__pilot_request *}[1]}#* }
	[[ $__pilot_lines[1] = "$__pilot_request "* && -n $__pilot_word ]]
}

# Runs a command under zsh's own options. A write past `ulimit -f` then fails, where it would have ended the shell.
__pilot_plainly() {
	builtin emulate -L zsh
	builtin unsetopt aliases
	builtin trap "" XFSZ
	"$@"
}

# Puts the output of a command in __pilot_output. It goes through a file, because a command substitution would
# take most of a millisecond. The file is overwritten and not cut, which is slow too, so a NUL ends the text.
__pilot_capture() {
	__pilot_output=
	[[ -w $__pilot_dir/newest ]] && { "$@"; builtin print -n '\0' } 1<>$__pilot_dir/newest || builtin return
	__pilot_output=${"$(<$__pilot_dir/newest)"%%$'\0'*}
}

__pilot_tick() { __pilot_now=${EPOCHREALTIME}s }

# Succeeds if access may be off: the settings cannot be read, or give it any value but full, own or read.
# Only the letters and equals signs of a line count, up to a comment or a list. So quotes, CRLF and UTF-16 do not matter.
__pilot_is_off() {
	[[ -e $__pilot_settings || -L $__pilot_settings ]] || builtin return 1
	[[ -r $__pilot_settings && ! -d $__pilot_settings ]] || builtin return 0
	builtin set -- ${(M)${(f)${(L)"$(<$__pilot_settings)"}//$'\0'}:#*access*}
	builtin set -- ${${@%%[\#\[]*}//[^a-z=]}
	[[ -n ${(M)${@:#*=(full|own|read)}:#*access=*} ]]
}

# Succeeds if a variable is not read-only.
__pilot_may_set() { [[ ${(Pt)1} != *readonly* ]] }

# Puts our hooks in their places. The person's rc file may have moved or removed them.
__pilot_install() {
	# A function named precmd runs before precmd_functions, and themes print from it. The && passes $? on to it, and set -e ignores it.
	if [[ -n $functions[precmd] && $functions[precmd] != *__pilot_defers_precmd* ]]; then
		__pilot_read_precmd
		functions[precmd]='{ __pilot_defers_precmd && builtin return; termpilot_status && builtin : } 2>/dev/null'$'\n'$__pilot_output
	fi
	! __pilot_may_set precmd_functions || precmd_functions=(__pilot_first ${precmd_functions:#__pilot_*} __pilot_last)
	! __pilot_may_set preexec_functions || preexec_functions=(${preexec_functions:#__pilot_*} __pilot_preexec)
	! __pilot_may_set zshaddhistory_functions || zshaddhistory_functions=(${zshaddhistory_functions:#__pilot_*} __pilot_history)
}

# Sets __pilot_output to the body of the person's precmd, without any call of ours at its start.
__pilot_read_precmd() {
	__pilot_output=$functions[precmd]
	[[ $__pilot_output != $'\t{\n\t\t__pilot_'* ]] || __pilot_output=${__pilot_output#*2> /dev/null}
}

# This is the start of the person's precmd. No command can give that the $pipestatus of a pipeline back, but
# zsh gives it to each of precmd_functions. So after a pipeline this succeeds, and has the rest run as one of those.
__pilot_defers_precmd() {
	__pilot_plainly __pilot_note_status "$?" "${#pipestatus[@]}"
	__pilot_report "$__pilot_was"
	__pilot_plainly __pilot_defer_precmd
}

__pilot_note_status() { __pilot_was=$1 __pilot_parts=$2 }

__pilot_defer_precmd() {
	((__pilot_parts > 1)) && [[ $funcstack[-1] = precmd ]] && __pilot_may_set precmd_functions || builtin return
	__pilot_read_precmd
	functions[__pilot_precmd]=$__pilot_output
	precmd_functions=(__pilot_precmd ${precmd_functions:#__pilot_precmd})
}

__pilot_preexec() {
	{
		__pilot_restore
		! __pilot_is_ignored "$1" || __pilot_plainly builtin eval __pilot_verdict=private
		# With prompt_sp, zsh prints a % after output that lacks a newline. Turn that off until the end marker is out.
		if __pilot_plainly __pilot_record_start "$1" "${2-}" && [[ -o prompt_sp ]]; then
			builtin unsetopt prompt_sp
			__pilot_plainly builtin eval __pilot_prompt_sp=1
		fi
		__pilot_raise_guard
	} 2>/dev/null || builtin :
}

# Records the start of a command, and succeeds if that will have an end marker. Arguments: the first two of preexec's.
__pilot_record_start() {
	# The hooks before this one have now seen the agent's line. One that came after would be given freed memory for it.
	[[ $preexec_functions[-1] != __pilot_preexec ]] || __pilot_pop_history
	__pilot_release_filters
	__pilot_install
	if [[ -z $__pilot_accepted ]]; then
		[[ -z $__pilot_id || -n $__pilot_began ]] || __pilot_write end $__pilot_id "" "" never
		__pilot_id= __pilot_marked= __pilot_began=1
		[[ -z $__pilot_is_claiming ]] || builtin return 1 # termpilot_claim records it
		__pilot_judge_line "$@"
		case $__pilot_verdict in
		kept) builtin set -- person "${(pj:\037:)${(@f)1[1,1000]}}" ;;
		unsure) builtin set -- unsure ;;
		*) __pilot_write_private; builtin return 1 ;;
		esac
		__pilot_id=$__pilot_name-$__pilot_prompts __pilot_marked=$__pilot_invisible
		__pilot_tick
		__pilot_locate
		__pilot_write start $__pilot_id $__pilot_now $__pilot_here "$@"
	fi
	__pilot_accepted= __pilot_began=1
	[[ -n $__pilot_marked ]] && __pilot_mark $__pilot_start $__pilot_id
}

__pilot_first() { { __pilot_report "$?" || builtin : } 2>/dev/null }

# Records the end of what ran, if anything did. Argument: its exit code.
__pilot_report() {
	__pilot_lower_guard
	__pilot_restore
	[[ -z ${__pilot_prompt_sp-} ]] || builtin setopt prompt_sp
	__pilot_plainly __pilot_record_end "$1"
}

__pilot_record_end() {
	builtin set -- "$__pilot_id" ${${__pilot_began:+$1}:-never} "$__pilot_prompt_sp" "$__pilot_prevented"
	__pilot_id= __pilot_prompt_sp= __pilot_began= __pilot_accepted= __pilot_prevented=
	__pilot_pop_history
	__pilot_release_filters
	[[ -n $1 ]] || builtin return 0
	__pilot_tick
	__pilot_locate
	__pilot_write end $1 $__pilot_now $__pilot_here $2 "$4"
	if [[ $2 = never || -z $__pilot_marked ]]; then
		builtin return
	elif [[ $1 = *-* ]]; then # the person's
		__pilot_mark $__pilot_end $1 $2
		[[ -z $3 ]] || __pilot_show_line_end
	else
		__pilot_mark_end $1 $2
	fi
}

# Prints what prompt_sp would have: a sign that stays only after output that lacks a newline.
__pilot_show_line_end() {
	builtin setopt extended_glob
	builtin set -- "${(%)${PROMPT_EOL_MARK-%B%S%#%s%b}}"
	builtin set -- "$1" ${(m)#${1//$'\e'(\[[0-9;]#m|\(B)}}
	__pilot_mark "%s%$((COLUMNS > $2 ? COLUMNS - $2 : 0))s\r%${2}s\r" "$1" "" ""
}

__pilot_last() { { __pilot_plainly __pilot_prepare "${options[errexit]}" || builtin : } 2>/dev/null }

# Gets ready for the next line, and records the prompt. Argument: whether errexit is on.
__pilot_prepare() {
	builtin local __pilot_can="records guards" __pilot_letter=é
	(($#__pilot_letter > 1)) || __pilot_can+=" utf8"
	[[ -t 1 ]] || __pilot_can+=" redirected"
	[[ $1 != on ]] || __pilot_can+=" errexit"
	[[ $precmd_functions[1] != __pilot_precmd && $zshaddhistory_functions[-1] = __pilot_history ]] || __pilot_install
	__pilot_note_history_file
	__pilot_hold_filters
	if [[ ! -o zle ]]; then
		__pilot_can+=" plain"
	elif __pilot_bind; then
		__pilot_can+=" key jobs"
		[[ -z $__pilot_typed || ! -o hist_ignore_space ]] || __pilot_can+=" tidy"
	fi
	__pilot_typed=
	((++__pilot_prompts))
	__pilot_write_prompt $__pilot_can
}

# termpilot_claim calls these, in a zsh without its line editor.
__pilot_begin() { __pilot_marked=1 __pilot_began=1 }

__pilot_resume() { [[ $__pilot_id = "$__pilot_text" ]] && __pilot_install }

__pilot_unexported() { __pilot_plainly "$@" }

# Outside __pilot_plainly, set -u may be on.
__pilot_their_widget= __pilot_guard=$__pilot_guard

# A handler does not survive exec, so this one shows in the process table that the hook is still there.
__pilot_capture builtin trap 2>/dev/null
if [[ $__pilot_output != *URG* || $__pilot_output = *"-- : URG"* ]]; then
	builtin trap '{ \__pilot_on_urgent } 2>/dev/null' URG
fi
__pilot_install
if [[ -n $__pilot_typed ]] && __pilot_may_set HISTORY_IGNORE; then
	# zsh cannot delete a line from its history, but it can leave it out of the file.
	HISTORY_IGNORE="(${HISTORY_IGNORE:+$HISTORY_IGNORE|}*$__pilot_typed*)"
fi
