# __tp_changes prints the commands that repeat a plain sh subshell's changes in
# its parent. Only export -p can quote a value there, so the directory goes as a
# variable. It works in a subshell of its own, which leaves the command's trap its PWD.

__tp_old=$(export -p | command sed -n 's/^export \([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p');
__tp_changes() (
	for __tp_n in $__tp_old; do eval "[ \"\${$__tp_n+x}\" ]" || echo "unset $__tp_n"; done;
	export __tp_dir="$PWD";
	unset PWD OLDPWD;
	export -p;
	echo '[ "$PWD" = "$__tp_dir" ] || command cd "$__tp_dir"; unset __tp_dir'
);
