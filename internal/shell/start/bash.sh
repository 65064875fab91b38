# bash reads this in place of ~/.bashrc, or of the file that its --rcfile option would have named.
case $__pilot_file in "") __pilot_file=~/.bashrc ;; */*) ;; *) __pilot_file=./$__pilot_file ;; esac
if [ -r "$__pilot_file" ]; then . "$__pilot_file"; fi
