# __tp_changes prints the commands that repeat a zsh subshell's changes in its
# parent. It leaves out what is unchanged: zsh acts on assignments such as TERM's.

typeset -A __tp_old;
for __tp_n in ${(k)parameters[(R)*export*]}; do __tp_old[$__tp_n]=${(P)__tp_n-}; done;
__tp_changes() {
	emulate -L zsh;
	printf '[ "$PWD" = %q ] || builtin cd %q;' $PWD $PWD;
	for __tp_n in ${(k)__tp_old}; do (( ${(P)+__tp_n} )) || echo unset $__tp_n; done;
	for __tp_n in ${${(k)parameters[(R)*export*]}:#(PWD|OLDPWD|_)}; do
		[[ ${+__tp_old[$__tp_n]}$__tp_old[$__tp_n] = "1${(P)__tp_n}" ]] || printf 'export %s=%q\n' $__tp_n "${(P)__tp_n}";
	done;
};
