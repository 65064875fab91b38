# Shortens the journal, whose path is $1, to the last hundred commands that have a text, and the last
# prompt. Each hook has /bin/sh run this. Lines that say nothing still count towards a limit of their own.
umask 077
export PATH=/usr/bin:/bin:$PATH LC_ALL=C
test -z "$(tail -c 1 "$1")" || exit 0 # awk would end a torn line, which would then pass for a whole one
test -w "$1" && awk -F "\t" '
	{ lines[NR] = $0 }
	$1 == "prompt" && NF == 7 { isPrompt[NR] = 1 }
	$1 == "start" && $7 != "" { starts[++count] = NR }
	END {
		for (i = count > 100 ? starts[count - 99] - 1 : 1; i <= NR; i++)
			if (i == NR || !isPrompt[i]) print lines[i]
	}' "$1" | uniq | tail -n 600 >"$1.new" && test -s "$1.new" && mv -f "$1.new" "$1"
