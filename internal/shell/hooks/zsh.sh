# The hook for zsh. Each entry point discards stderr, to hide from set -x, and ends with "|| :", since a
# hook that fails keeps the later ones from running. "emulate -L" sets the person's options aside until a
# function returns, so options that must last are changed outside it.

builtin zmodload zsh/datetime
typeset -ga preexec_functions precmd_functions zshaddhistory_functions

# zsh's read takes a system call for each byte, so these two replace those of common.sh.
__pilot_read_request() {
	local -a lines=("${(@f)"$(<$__pilot_dir/request)"}")
	builtin set -- ${(s: :)lines[1]}
	__pilot_request=$1 __pilot_deadline=$3 __pilot_action=$4 __pilot_start=$5 __pilot_end=$6 __pilot_text=$lines[2] __pilot_line=$lines[3]
	[[ $2 = $$ ]]
}

__pilot_first_answer() {
	local -a lines=("${(@f)"$(<$__pilot_dir/request)"}")
	__pilot_word=${${${(M)lines[4,-1]:#$__pilot_request *}[1]}#* }
	[[ $lines[1] = "$__pilot_request "* ]]
}

__pilot_tick() { __pilot_now=${EPOCHREALTIME}s }

# Succeeds if the settings say that access is off.
__pilot_is_off() {
	[[ -r $__pilot_settings ]] || builtin return
	local -a lines=(${(f)${(L)"$(<$__pilot_settings)"}//$'\0'})
	[[ -n ${(M)${lines%%\#*}:#*access*=*off*} ]]
}

# Puts our hooks in their places. The person's rc file may have moved or removed them.
__pilot_install() {
	builtin emulate -L zsh
	# A function named precmd runs before precmd_functions, and themes print from it.
	# The && passes the status on to it, unseen by set -e.
	if [[ -n $functions[precmd] && $functions[precmd] != *__pilot_report* ]]; then
		functions[precmd]='{ __pilot_report && : } 2>/dev/null'$'\n'$functions[precmd]
	fi
	precmd_functions=(__pilot_first ${precmd_functions:#__pilot_*} __pilot_last)
	preexec_functions=(${preexec_functions:#__pilot_*} __pilot_preexec)
	zshaddhistory_functions=(${zshaddhistory_functions:#__pilot_*} __pilot_history)
}

__pilot_preexec() {
	{
		__pilot_restore
		# With prompt_sp, zsh prints a % after output that lacks a newline. Turn that off until the end marker is out.
		if __pilot_record_start "$1" && [[ -o prompt_sp ]]; then
			builtin unsetopt prompt_sp
			__pilot_prompt_sp=1
		fi
		# A line that is kept out of the history has no $1, and VS Code's shell integration would then show no exit code.
		[[ -n ${__vsc_current_command-absent} ]] || __vsc_current_command=$2
		__pilot_began=1
	} 2>/dev/null || :
}

# Records the start of a command, and succeeds if that will have an end marker. Argument: its text.
__pilot_record_start() {
	builtin emulate -L zsh
	__pilot_install
	if [[ -z $__pilot_accepted ]]; then
		[[ -z $__pilot_id || -n $__pilot_began ]] || __pilot_write end $__pilot_id "" "" never
		__pilot_id= __pilot_marked=
		if [[ $1 != [^[:space:]]* || $__pilot_first_character = [[:space:]] ]] || __pilot_is_off; then
			__pilot_write_private
			builtin return 1
		fi
		__pilot_id=$__pilot_name-$__pilot_prompts __pilot_marked=$__pilot_invisible
		__pilot_tick
		__pilot_write start $__pilot_id $__pilot_now $PWD person "${${1[1,1000]}//$'\n'/$'\37'}"
	fi
	__pilot_accepted=
	[[ -n $__pilot_marked ]] && __pilot_mark $__pilot_start $__pilot_id
}

__pilot_first() { { __pilot_report || : } 2>/dev/null }

# Records the end of what ran, if anything did, and keeps $?.
__pilot_report() {
	local code=$?
	[[ -z $__pilot_id ]] || __pilot_record_end $code
	__pilot_restore
	[[ -z ${__pilot_prompt_sp-} ]] || builtin setopt prompt_sp
	__pilot_prompt_sp= __pilot_began= __pilot_accepted=
	builtin return $code
}

__pilot_record_end() {
	builtin emulate -L zsh
	local id=$__pilot_id code=${${__pilot_began:+$1}:-never}
	__pilot_id=
	__pilot_tick
	__pilot_write end $id $__pilot_now $PWD $code
	if [[ $code = never || -z $__pilot_marked ]]; then
		builtin return
	elif [[ $id = *-* ]]; then # the person's
		__pilot_mark $__pilot_end $id $code
		[[ -z ${__pilot_prompt_sp-} ]] || __pilot_show_line_end
	else
		__pilot_mark_end $id $code
	fi
}

# Prints what prompt_sp would have: a sign that stays only after output that lacks a newline.
__pilot_show_line_end() {
	builtin setopt extended_glob
	local sign=${(%)${PROMPT_EOL_MARK-%B%S%#%s%b}}
	local width=${(m)#${sign//$'\e'(\[[0-9;]#m|\(B)}}
	__pilot_mark "%s%$((COLUMNS > width ? COLUMNS - width : 0))s\r%${width}s\r" "$sign" "" ""
}

__pilot_last() { { __pilot_prepare || : } 2>/dev/null }

# Gets ready for the next line, and records the prompt.
__pilot_prepare() {
	builtin emulate -L zsh
	local can=records letter=é
	(($#letter > 1)) || can+=" utf8"
	[[ -t 1 ]] || can+=" redirected"
	if [[ -o zle ]]; then
		# An rc file may have reset the keys, or changed to the other editing mode.
		builtin bindkey '^^' __pilot_key
		builtin bindkey -a '^^' __pilot_key
		can+=" key"
	fi
	((++__pilot_prompts))
	__pilot_write_prompt $can
}

# The line editor runs this for Ctrl-^.
__pilot_key() {
	{
		if __pilot_take_request && [[ $BUFFER = *\#* && ! -o interactive_comments ]]; then
			builtin setopt interactive_comments
			__pilot_comments=1
		fi
	} 2>/dev/null || :
}

# Answers the request, and succeeds if it has entered a command.
__pilot_take_request() {
	builtin emulate -L zsh
	__pilot_read_request || builtin return
	if ((epochtime[1] > __pilot_deadline)); then
		__pilot_answer late
	elif [[ $CONTEXT != start ]]; then
		__pilot_answer nested
	elif [[ -n $BUFFER ]] && ! __pilot_is_noise $BUFFER; then
		__pilot_answer draft
	elif ((PENDING + KEYS_QUEUED_COUNT > 0)); then
		builtin return 1 # unanswered, since the key that is waiting may be the one for this request
	elif [[ $__pilot_action = check ]]; then
		__pilot_answer empty
	elif [[ $__pilot_action = resume ]]; then
		__pilot_answer resumed && __pilot_resume && builtin zle .accept-line
	else
		builtin trap "" INT # until this function returns, so that no line is left half entered
		__pilot_claim && __pilot_load
		builtin return
	fi
	builtin return 1
}

# Enters the request's line, so that zsh takes it just as it is written.
__pilot_load() {
	BUFFER=${(g::)__pilot_line} POSTDISPLAY=
	CURSOR=$#BUFFER
	if [[ $BUFFER = *[${histchars[1,2]}]* ]]; then
		__pilot_histchars=$histchars
		histchars=$'\1\2'$histchars[3]
	fi
	[[ $preexec_functions[-1] = __pilot_preexec && $zshaddhistory_functions[-1] = __pilot_history ]] || __pilot_install
	__pilot_accepted=$__pilot_action __pilot_marked=1 __pilot_began=
	builtin zle .accept-line
}

# Takes back what was changed for the line to be read.
__pilot_restore() {
	[[ -z ${__pilot_histchars-} ]] || histchars=$__pilot_histchars
	[[ -z ${__pilot_comments-} ]] || builtin unsetopt interactive_comments
	__pilot_histchars= __pilot_comments=
}

# Sends the agent's line to a history of its own, which zsh then drops. Refusing the line would leave it under Up.
__pilot_history() {
	__pilot_first_character=${1:0:1} # preexec may get the line without its leading space
	{ [[ ${__pilot_accepted-} != run && $1 != *"if termpilot_claim "* ]] || builtin fc -p } 2>/dev/null || :
}

# termpilot_claim calls these, in a zsh without its line editor.
__pilot_begin() { __pilot_marked=1 __pilot_began=1 }

__pilot_resume() { [[ $__pilot_id = "$__pilot_text" ]] && __pilot_install }

[[ ! -o zle ]] || builtin zle -N __pilot_key
__pilot_install
if [[ -n $__pilot_typed ]]; then
	# zsh cannot delete a line from its history, but it can leave it out of the file.
	HISTORY_IGNORE="(${HISTORY_IGNORE:+$HISTORY_IGNORE|}*$__pilot_typed*)"
fi
