# bash reads this in place of ~/.bashrc.
if [ -r ~/.bashrc ]; then . ~/.bashrc; fi
