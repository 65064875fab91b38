# The hook for plain sh, whose only way to run code at a prompt is PS1.
# That runs it in a subshell, so its variables go nowhere.

__tp_hook=__tp_prompt

__tp_prompt() {
	code=$?
	if [ -r "$__tp_file" ]; then
		{
			read -r nonce
			if ! read -r line; then
				printf '%s %s\n' "$code" "$PWD" >>"$__tp_file"
				printf "$__tp_end" "$nonce" "$code" >/dev/tty
			elif ! read -r line; then
				echo later >>"$__tp_file"
			fi
		} <"$__tp_file"
	fi
	return "$code"
}

case ${PS1-} in
*__tp_hook*) ;;
*) PS1='$({ ${__tp_hook-} && :; } 2>/dev/null)'${PS1-} ;;
esac
