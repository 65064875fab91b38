# zsh reads this in place of the person's .zshenv. ZDOTDIR is theirs again, so it reads their other files as usual.
# sched loads the hook just before the first prompt, and unlike precmd_functions cannot be reset by those files.
\builtin sched +0 '\builtin . "$__pilot_hook"; __pilot_last'
# The system's zshenv has run already, and may have left ZDOTDIR alone because it was set.
for __pilot_file in /etc/zshenv /etc/zsh/zshenv; do
	if [[ -z ${ZDOTDIR-} && -r $__pilot_file && $(<$__pilot_file) = *ZDOTDIR* ]]; then \builtin . $__pilot_file; fi
done
if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then \builtin . "${ZDOTDIR-$HOME}/.zshenv"; fi
