# The part of zsh's hook that tells whether zsh would keep a line out of its history file.
#
# The person's filters, zshaddhistory and those in zshaddhistory_functions, do that by failing. zsh tells no one of it, and they
# must not run twice. So they are disabled while the prompt waits, and __pilot_history, which is the last of them, calls them.
# __pilot_verdict is then "kept" or "private", or "unsure" if zsh has called one itself.

# Sets __pilot_filters to the person's filters that are enabled, in the order in which zsh calls them.
__pilot_list_filters() {
	__pilot_filters=()
	for __pilot_word in zshaddhistory ${zshaddhistory_functions:#__pilot_*}; do
		[[ ${+functions[$__pilot_word]} = 0 ]] || __pilot_filters+=($__pilot_word)
	done
}

__pilot_hold_filters() {
	__pilot_verdict=
	__pilot_release_filters
	[[ $zshaddhistory_functions[-1] = __pilot_history ]] || builtin return 0
	__pilot_list_filters
	__pilot_held=($__pilot_filters)
	((! $#__pilot_held)) || builtin disable -f -- $__pilot_held
}

# Enables the filters again, and sets __pilot_filters to them. One that has been defined anew meanwhile is enabled already, and is left out.
__pilot_release_filters() {
	__pilot_filters=()
	for __pilot_word in $__pilot_held; do
		[[ ${+dis_functions[$__pilot_word]} = 0 ]] || __pilot_filters+=($__pilot_word)
	done
	((! $#__pilot_filters)) || builtin enable -f -- $__pilot_filters
	__pilot_held=()
}

# zsh calls this for each line, and does not keep the line if it fails. The filters get the person's options, $? and stderr.
__pilot_history() {
	{
		__pilot_plainly __pilot_ready_filters "$?"
		for __pilot_filter in "${__pilot_filters[@]}"; do
			termpilot_status && builtin :
			"$__pilot_filter" "$@" 2>&9 9>&- || __pilot_plainly __pilot_note_refusal "$?"
		done
		__pilot_plainly __pilot_note_line "$1" && builtin :
	} 9>&2 2>/dev/null
}

# Argument: the $? that zsh would have given the filters.
__pilot_ready_filters() {
	__pilot_was=$1 __pilot_refusal= __pilot_filter= __pilot_verdict=unsure
	__pilot_list_filters
	__pilot_unheld=$#__pilot_filters
	__pilot_release_filters
}

__pilot_note_refusal() { __pilot_refusal=${__pilot_refusal:-$1} __pilot_verdict=private }

# Notes how the person's line begins, since preexec may get it without its leading space.
# A line that termpilot has typed goes to a history of its own, which zsh then drops.
# It fails as the first filter did, or for an agent's line for which __pilot_load could start no history.
__pilot_note_line() {
	[[ -n $__pilot_refusal || $__pilot_unheld != 0 ]] || __pilot_verdict=kept
	__pilot_first_character=${1[1]} __pilot_is_claiming=${(M)1:#*if termpilot_claim *}
	[[ -z $__pilot_is_claiming ]] || builtin fc -p
	[[ $__pilot_accepted != run || -n $__pilot_pushed ]] || builtin return 1
	builtin return ${__pilot_refusal:-0}
}

# Succeeds if a line matches HISTORY_IGNORE. It runs under the person's options, which say how to read that pattern.
__pilot_is_ignored() {
	{ [[ -n ${HISTORY_IGNORE-} && $1 = ${~HISTORY_IGNORE} ]] && builtin : } always { TRY_BLOCK_ERROR=0 }
}

# Completes __pilot_verdict for the line that is starting. Arguments: the first two of preexec's.
__pilot_judge_line() {
	if [[ $1 != [^[:space:]]* || $__pilot_first_character = [[:space:]] ]] ||
		__pilot_has_stopped_saving || __pilot_option_ignores "$@" || __pilot_is_off; then
		__pilot_verdict=private
	elif [[ -z $__pilot_verdict ]]; then # __pilot_history has been displaced
		__pilot_list_filters
		__pilot_verdict=${${__pilot_filters:+unsure}:-kept}
	fi
}

# Succeeds if one of zsh's options keeps a line out of the history. Arguments: the line, and its start with aliases expanded.
__pilot_option_ignores() {
	builtin setopt extended_glob
	[[ -o hist_no_store && $2 = (builtin |)((history|r)(| *)|fc -[[:alpha:]]#l*) ]] ||
		[[ -o hist_no_functions && $2 = [^\;\|\&\{\(]##"() {"* ]] ||
		{ [[ -o hist_ignore_space && -n ${(k)aliases[(r) *]} ]] && __pilot_uses_private_alias "$1" }
}

# Succeeds if a word of a line leads to an alias whose text starts with a space.
__pilot_uses_private_alias() {
	builtin local -aU __pilot_words
	builtin local -i __pilot_index
	__pilot_words=(${(z)1})
	while ((++__pilot_index <= $#__pilot_words)); do
		__pilot_word=$__pilot_words[__pilot_index] __pilot_word=$aliases[$__pilot_word]
		[[ $__pilot_word != " "* ]] || builtin return 0
		__pilot_words+=(${(z)__pilot_word})
	done
	builtin return 1
}

# Notes the last value that HISTFILE had before any unset, and whether the shell has ever saved lines to a file.
__pilot_note_history_file() {
	__pilot_last_file=${HISTFILE-$__pilot_last_file}
	[[ -z $HISTFILE || $SAVEHIST -le 0 ]] || __pilot_has_saved=1
}

# Succeeds if the person has turned their history off. By default zsh has no file for it, and that alone makes nothing private.
__pilot_has_stopped_saving() {
	[[ -c $HISTFILE || -n $__pilot_last_file && ${+HISTFILE} = 0 ]] ||
		[[ -n $__pilot_has_saved && ( -z $HISTFILE || $SAVEHIST -le 0 || $HISTSIZE -le 1 ) ]]
}

__pilot_note_history_file
# A shell that gets the hook late may have unset HISTFILE already.
[[ -z $__pilot_typed || $SAVEHIST -le 0 ]] || __pilot_has_saved=1
