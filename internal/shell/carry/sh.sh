# __pilot_changes prints the commands that repeat a plain sh subshell's changes in
# its parent. It leaves out what is unchanged: assigning to a read-only variable is fatal there.

__pilot_names() { builtin export -p | /usr/bin/env sed -n 's/^export \([A-Za-z_][A-Za-z0-9_]*\)=.*/\1 \\/p'; };
__pilot_quote() { builtin printf '%s\n' "$1" | /usr/bin/env sed "s/'/'\\\\''/g; 1s/^/'/; \$s/\$/'/"; };
__pilot_each() { builtin eval "for __pilot_n in $1"' ""; do case $__pilot_n in "" | " " | PWD | OLDPWD | __pilot_*) ;; *) '"$2"';; esac; done'; };
__pilot_old=$(__pilot_names) __pilot_start_dir=$PWD;
__pilot_each "$__pilot_old" 'builtin eval "__pilot_was_$__pilot_n=x\${$__pilot_n-}"';
__pilot_change() {
	builtin eval "__pilot_now=\${$1+x}\${$1-} __pilot_was=\$__pilot_was_$1";
	case $__pilot_now in
	"$__pilot_was") ;;
	"") builtin echo "builtin unset $1";;
	*) builtin printf 'builtin export %s=' "$1"; __pilot_quote "${__pilot_now#x}";;
	esac;
};
__pilot_changes() {
	builtin test "$PWD" = "$__pilot_start_dir" || { builtin printf 'builtin cd '; __pilot_quote "$PWD"; };
	__pilot_each "$__pilot_old" '__pilot_change "$__pilot_n"';
	__pilot_each "$(__pilot_names)" '__pilot_change "$__pilot_n"';
};
