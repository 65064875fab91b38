# __pilot_changes prints the commands that repeat a bash subshell's changes in its parent.

builtin eval "__pilot_old=($(builtin compgen -e))";
__pilot_changes() {
	builtin printf '[[ $PWD = %q ]] || builtin cd %q;' "$PWD" "$PWD";
	for __pilot_n in "${__pilot_old[@]}"; do [[ ${!__pilot_n+x} ]] || builtin printf 'builtin unset %s\n' "$__pilot_n"; done;
	builtin eval "__pilot_new=($(builtin export -n PWD OLDPWD; builtin compgen -e))";
	for __pilot_n in "${__pilot_new[@]}"; do builtin printf 'builtin export %q\n' "$__pilot_n=${!__pilot_n}"; done;
};
