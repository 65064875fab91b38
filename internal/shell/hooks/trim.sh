# Shortens the journal, whose path is $1, to about the last hundred commands and the last prompt. Each hook has /bin/sh run this.
umask 077
export PATH=/usr/bin:/bin:$PATH LC_ALL=C
test -w "$1" && sed '$!{/^prompt/d;}' "$1" | uniq | tail -n 240 >"$1.new" && mv -f "$1.new" "$1"
