# Under set -e, bash 3.2 with an EXIT trap leaves with 0 after a fatal error, such
# as an unset variable or bad syntax. Only exit itself may give 0.

builtin trap '{ __pilot_how="$? $BASH_COMMAND"; __pilot_save; case $__pilot_how in 0*\ exit|0*\ exit\ *) ;; 0\ *) builtin exit 1;; esac; } 2>/dev/null' EXIT;
