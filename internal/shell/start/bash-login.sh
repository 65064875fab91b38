# bash reads this in place of the files of a login shell. From version 4 it is one, and
# was started in POSIX mode, which is the only way to have a login shell read a file of ours.
if shopt -qo posix; then
	set +o posix
	shopt -u inherit_errexit 2>/dev/null
	if [ "${HISTFILE-}" = ~/.sh_history ]; then HISTFILE=~/.bash_history; fi
fi
if [ -r /etc/profile ]; then . /etc/profile; fi
for __pilot_file in ~/.bash_profile ~/.bash_login ~/.profile; do
	if [ -r "$__pilot_file" ]; then break; fi
done
if [ -r "$__pilot_file" ]; then . "$__pilot_file"; fi
