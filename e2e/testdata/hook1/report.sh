# What the hooks for bash and plain sh share. Arguments: the exit status and the directory.

__tp_report() {
	[ -r "$__tp_file" ] || return 0
	{
		read -r __tp_nonce
		if ! read -r __tp_line; then
			printf '%s %s\n' "$1" "$2" >>"$__tp_file"
			printf "$__tp_end" "$__tp_nonce" "$1" >/dev/tty
		elif ! read -r __tp_line; then
			echo later >>"$__tp_file"
		fi
	} <"$__tp_file"
}

