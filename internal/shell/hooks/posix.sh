# The hook for plain sh, whose only way to run code at a prompt is PS1.
# That runs it in a subshell, so its variables go nowhere.

__tp_hook=__tp_prompt

__tp_prompt() {
	code=$?
	__tp_report "$code" "$PWD"
	return "$code"
}

case ${PS1-} in
*__tp_hook*) ;;
*) PS1='$({ ${__tp_hook-} && :; } 2>/dev/null)'${PS1-} ;;
esac
