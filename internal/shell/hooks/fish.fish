# The hook for fish. Package journal describes the two files that it uses.
# The prefix "builtin" passes by the person's functions. No function can be named set, string or test.

# A handler does not survive exec, so this one shows in the process table that the hook is still there.
function __pilot_present --on-signal URG
end

# Appends a line to the journal.
function __pilot_write -a kind id time dir detail text
    string match -qr '[\t\n]' -- "$dir"; and set dir '?'
    test -w $__pilot_dir/journal
    and builtin printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\n' $kind $fish_pid "$id" "$time" "$dir" "$detail" "$text" >>$__pilot_dir/journal
end

# fish has no clock, but from 3.5 it can tell the age of a file, to the second. This one never changes.
set -g __pilot_epoch 0
if builtin -q path
    set __pilot_epoch (builtin path mtime $__pilot_dir/clock)
end

# Succeeds if the settings say that access is off.
function __pilot_is_off
    string replace -ra '\x00|#.*' '' <$__pilot_settings | string match -qri 'access.*=.*off'
end

function __pilot_count_stopped
    builtin jobs 2>/dev/null | string match -r '\tstopped\t' | builtin count
end

# Succeeds if a line is the one that __pilot_load entered. fish may have expanded its last word, if that is an abbreviation.
function __pilot_is_accepted -a text
    test "$text" = "$__pilot_accepted"; and return
    set -l expected (string split -n ' ' -- $__pilot_accepted)
    set -l words (string split -n ' ' -- $text)
    if test "$words" != "$expected"
        abbr -q -- "$expected[-1]"; or return
        set -e expected[-1]
        set -q expected[1]; or return 0
        set words $words[1..(builtin count $expected)]
        test "$words" = "$expected"
    end
end

function __pilot_preexec --on-event fish_preexec -a text
    set -g __pilot_stopped 0
    builtin jobs -q; and set __pilot_stopped (__pilot_count_stopped)
    # Ctrl-C can cut __pilot_load short, and then this line is the person's.
    if test -z "$__pilot_accepted"; or not __pilot_is_accepted "$text"
        set -g __pilot_id ''
        set -g __pilot_accepted ''
        if not string match -qr '\A\S' -- $text; or begin; test -r $__pilot_settings; and __pilot_is_off; end
            __pilot_write private
            return
        end
        set -g __pilot_id $__pilot_name-$__pilot_prompts
        set -g __pilot_began ''
        test "$__pilot_epoch" = 0; or set __pilot_began {$__pilot_epoch}s(builtin path mtime -R $__pilot_dir/clock)s
        set -g __pilot_marked $__pilot_invisible
        string match -qr '\A.{1,1000}\z' -- $text; or set text (string sub -l 1000 -- $text | string join \x1f)
        __pilot_write start $__pilot_id "$__pilot_began" $PWD person $text
    else if string match -qr '\A ' -- $text
        set -g __pilot_forget 1
    end
    set -g __pilot_accepted ''
    test -z "$__pilot_marked"; or builtin printf $__pilot_start $__pilot_id >&2
end

function __pilot_postexec --on-event fish_postexec -a text
    set -l code $status
    set -l id $__pilot_id
    set -g __pilot_reading ''
    set -g __pilot_id ''
    if test -n "$id"
        # fish keeps the last status for a job that was suspended. Other shells say 128 and the signal.
        if test $code = 0; and builtin jobs -q; and test (__pilot_count_stopped) -gt "0$__pilot_stopped"
            set code $__pilot_suspended
        end
        set -l time
        test -z "$__pilot_began"; or set time "$__pilot_began$CMD_DURATION"ms
        __pilot_write end $id "$time" $PWD $code
        if test -z "$__pilot_marked"
        else if string match -q '*-*' -- $id # the person's, after which fish itself shows an unfinished line
            builtin printf $__pilot_end $id $code >&2
        else # if the output has left a line unfinished, a row of spaces wraps, and otherwise they are erased
            builtin printf "$__pilot_end%$COLUMNS"'s\r\033[K' $id $code '' >&2
        end
    end
    # A leading space keeps a line out of the file, but would leave it under Up.
    if test -n "$__pilot_forget"
        set -g __pilot_forget ''
        builtin history delete --exact --case-sensitive -- $text
    end
end

# The read builtin uses the line editor too.
function __pilot_read --on-event fish_read
    set -g __pilot_reading 1
end

# Ctrl-C brings a new prompt without the usual event.
function __pilot_cancel --on-event fish_cancel
    test -n "$__pilot_reading"; or __pilot_prepare
end

# Gets ready for the next line, and records the prompt.
function __pilot_prepare --on-event fish_prompt
    test -z "$__pilot_accepted"; or __pilot_write end $__pilot_id '' '' never
    set -g __pilot_accepted ''
    set -g __pilot_prompts (builtin math $__pilot_prompts + 1)
    set -g __pilot_reading ''
    __pilot_write prompt $__pilot_name-$__pilot_prompts '' '' "$__pilot_can"
    if string match -q '*99' $__pilot_prompts
        /bin/sh -c $__pilot_trim - $__pilot_dir/journal 2>/dev/null
    end
end

# Gives a word in answer to the request. It fails if termpilot has withdrawn the request first.
function __pilot_answer -a id word
    set -l file $__pilot_dir/request
    set -l text
    test -w $file; or return
    # Open the file before answering. termpilot may then delete it at once, and fish cannot be kept from warning of a missing file.
    begin
        builtin printf '%s %s\n' $id $word >>$file; and builtin read -z text
    end <$file
    set -l lines (string split \n -- $text | string match -- "$id *")
    test "$lines[2]" = "$id $word"
end

# The line editor runs this for Ctrl-^.
function __pilot_key
    test -r $__pilot_dir/request; or return
    set -l lines (string match -r '.*' <$__pilot_dir/request)
    set -l head (string split ' ' -- $lines[1])
    test "$head[2]" = $fish_pid; or return
    set -l draft (builtin commandline)
    if test "$__pilot_epoch" != 0; and test (builtin math $__pilot_epoch + (builtin path mtime -R $__pilot_dir/clock)) -gt $head[3]
        __pilot_answer $head[1] late
    else if test -n "$__pilot_reading"
        __pilot_answer $head[1] nested
    else if builtin commandline --paging-mode; or builtin commandline --search-mode
        __pilot_answer $head[1] nested
    else if not string match -qr '\A([[?0-9]*[0-9](;[0-9]*)+[cRn])*\z' -- "$draft"
        __pilot_answer $head[1] draft
    else if test $head[4] = check -o $head[4] = resume
        __pilot_answer $head[1] empty
    else if __pilot_answer $head[1] claim
        set -g __pilot_start $head[5]
        set -g __pilot_end $head[6]
        __pilot_load $head[1] $head[4] $lines[2] $lines[3]
    end
end

# Records the request's command, and enters it.
function __pilot_load -a id action text line
    set text (string split -m 1 ' ' -- $text)
    set line (builtin printf %b $line | string collect)
    set -g __pilot_id $id
    set -g __pilot_marked 1
    set -g __pilot_began $text[1]

    set -l space
    test $action = keep; or set space ' '
    builtin commandline -r -- "$space$line"
    # fish would keep a line that it cannot parse in its editor. Through eval, that is an error with an exit code.
    builtin commandline --is-valid 2>/dev/null
    or builtin commandline -r -- "$space"'eval '(string escape -- $line)
    set -g __pilot_accepted (builtin commandline | string collect)
    __pilot_write start $id $text[1] $PWD agent $text[2]
    builtin commandline -f execute
end

for __pilot_mode in default insert
    if string match -qr '^[4-9]' $version
        builtin bind -M $__pilot_mode ctrl-^ __pilot_key
    else
        builtin bind -M $__pilot_mode \x1e __pilot_key
    end
end
set -g __pilot_can records key
string match -qr '\A.\z' é; and set -a __pilot_can utf8
test -z "$__pilot_typed"; or set -g __pilot_forget 1

# Handlers run in the order of their definition. Define the person's again, so that what they print comes after the end marker.
for __pilot_theirs in (builtin functions --handlers-type generic 2>/dev/null | string replace -rf '^fish_postexec ' '' | string match -v '__pilot_*')
    builtin functions $__pilot_theirs | builtin source
end
set -e __pilot_theirs
