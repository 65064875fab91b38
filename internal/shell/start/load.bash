# Runs the hook, which bourne.go puts in the place of the word in capitals, and then gives the person their settings back.
__pilot_undo='builtin unset __pilot_undo'
! \builtin shopt -q expand_aliases || __pilot_undo+='; builtin shopt -s expand_aliases'
! \builtin shopt -qo allexport || __pilot_undo+='; builtin set -a'
! \builtin shopt -qo errexit || __pilot_undo+='; builtin set -e'
\builtin shopt -u expand_aliases; \builtin set +ae
\builtin eval CODE
\builtin eval "$__pilot_undo"
