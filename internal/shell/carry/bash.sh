# __tp_changes prints the commands that repeat a bash subshell's changes in its parent.

__tp_old=$(compgen -e);
__tp_changes() {
	printf '[ "$PWD" = %q ] || builtin cd %q;' "$PWD" "$PWD";
	for __tp_n in $__tp_old; do [ "${!__tp_n+x}" ] || echo "unset $__tp_n"; done;
	for __tp_n in $(export -n PWD OLDPWD; compgen -e); do printf 'export %s=%q\n' $__tp_n "${!__tp_n}"; done;
};
