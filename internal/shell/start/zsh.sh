# zsh reads this in place of the person's .zshenv. ZDOTDIR is theirs again, so it reads their other files as usual.
# sched loads the hook just before the first prompt, and unlike precmd_functions cannot be reset by those files.
\builtin sched +0 '\builtin . "$__pilot_hook"; __pilot_last'
if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then \builtin . "${ZDOTDIR-$HOME}/.zshenv"; fi
