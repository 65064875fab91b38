# The hooks for zsh. Their stderr is discarded, to hide them from set -x.

__tp_preexec() { { __tp_begin } 2>/dev/null }

__tp_begin() {
	local nonce line
	[[ -r $__tp_file ]] || return 0
	{
		read -r nonce
		if ! read -r line; then
			# zsh would put its mark after output that lacks a newline, ahead of ours.
			[[ -o prompt_sp ]] && unsetopt prompt_sp && typeset -g __tp_prompt_sp=1
			# A function named precmd runs before precmd_functions, and themes print from it.
			# The && passes the status on to it, unseen by set -e.
			if [[ -n ${functions[precmd]-} && ${functions[precmd]} != *__tp_precmd* ]]; then
				functions[precmd]="{ __tp_precmd && : } 2>/dev/null"$'\n'${functions[precmd]}
			fi
			precmd_functions=(__tp_report ${precmd_functions[@]:#__tp_report})
			printf "$__tp_start" "$nonce" >/dev/tty
		elif ! read -r line; then
			echo later >>"$__tp_file"
		fi
	} <"$__tp_file"
	return 0
}

__tp_precmd() {
	local code=$? nonce line
	if [[ -r $__tp_file ]] && { read -r nonce && ! read -r line } <"$__tp_file"; then
		printf '%s %s\n' "$code" "${PWD//$'\n'/?}" >>"$__tp_file"
		printf "$__tp_end" "$nonce" "$code" >/dev/tty
	fi
	if [[ -n ${__tp_prompt_sp-} ]]; then
		setopt prompt_sp
		unset __tp_prompt_sp
	fi
	return $code
}

# A hook that fails keeps the later ones from running.
__tp_report() { { __tp_precmd || : } 2>/dev/null }

typeset -ga preexec_functions precmd_functions
preexec_functions=(${preexec_functions[@]:#__tp_preexec} __tp_preexec)
precmd_functions=(__tp_report ${precmd_functions[@]:#__tp_report})
