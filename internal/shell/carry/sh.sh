# __tp_changes prints the commands that repeat a plain sh subshell's changes in
# its parent. It leaves out what is unchanged: assigning to a read-only variable is fatal there.

__tp_names() { export -p | command sed -n 's/^export \([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p'; };
__tp_quote() { printf '%s\n' "$1" | command sed "s/'/'\\\\''/g; 1s/^/'/; \$s/\$/'/"; };
__tp_old=$(__tp_names) __tp_dir=$PWD;
for __tp_n in $__tp_old; do eval "__tp_was_$__tp_n=x\${$__tp_n-}"; done;
__tp_changes() {
	[ "$PWD" = "$__tp_dir" ] || { printf 'command cd '; __tp_quote "$PWD"; };
	for __tp_n in $__tp_old; do eval "[ \"\${$__tp_n+x}\" ]" || echo "command unset $__tp_n"; done;
	for __tp_n in $(__tp_names); do
		eval "__tp_now=\$$__tp_n __tp_was=\$__tp_was_$__tp_n";
		case $__tp_n in PWD|OLDPWD) continue;; esac;
		[ "x$__tp_now" = "$__tp_was" ] || { printf 'command export %s=' $__tp_n; __tp_quote "$__tp_now"; };
	done;
};
