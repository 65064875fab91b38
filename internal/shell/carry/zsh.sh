# __pilot_changes prints the commands that repeat a zsh subshell's changes in its
# parent. It leaves out what is unchanged: zsh acts on assignments such as TERM's.

builtin typeset -A __pilot_old;
() { builtin emulate -L zsh; for __pilot_n in ${(k)parameters[(R)*export*]}; do __pilot_old[$__pilot_n]=${(P)__pilot_n-}; done; };
__pilot_changes() {
	builtin emulate -L zsh;
	builtin printf '[[ $PWD = %q ]] || builtin cd %q;' $PWD $PWD;
	for __pilot_n in ${(k)__pilot_old}; do (( ${(P)+__pilot_n} )) || builtin echo builtin unset $__pilot_n; done;
	for __pilot_n in ${${(k)parameters[(R)*export*]}:#(PWD|OLDPWD|_|__pilot_*)}; do
		[[ ${+__pilot_old[$__pilot_n]}$__pilot_old[$__pilot_n] = "1${(P)__pilot_n}" ]] || builtin printf 'builtin export %s=%q\n' $__pilot_n "${(P)__pilot_n}";
	done;
};
