# The hook for fish. Package journal describes the two files that it uses.
#
# The prefix "builtin" passes by the person's functions; no function can be named set, string or test. Local variables
# start with __pilot_ too, since setting one runs any handler that the person has for a variable of that name.

# A handler does not survive exec, so this one shows in the process table that the hook is still there.
# It also keeps a write past `ulimit -f` from ending the shell.
function __pilot_present --on-signal URG --on-signal XFSZ
end

# Appends a line to one of the terminal's files. No redirection keeps fish from printing an error if the disk is
# full. So the first such error is erased, and until a write succeeds they are left to a program that can be silenced.
function __pilot_append -a __pilot_file __pilot_text
    test -w $__pilot_dir/$__pilot_file; or return
    if set -q __pilot_is_full
        builtin printf '%s\n' $__pilot_text | /bin/sh -c 'trap "" XFSZ; exec /bin/cat >>"$0"' $__pilot_dir/$__pilot_file 2>/dev/null
        and set -e __pilot_is_full
    else if not builtin printf '%s\n' $__pilot_text >>$__pilot_dir/$__pilot_file
        builtin printf '\033[A\r\033[K' >&2
        set -g __pilot_is_full
        return 1
    end
end

# Appends a line to the journal. Arguments: its kind, an id, a time, a directory, a detail and a text.
function __pilot_write
    string match -qr '[\t\n]' -- "$argv[4]"; and set argv[4] '?'
    __pilot_record_loss
    and __pilot_append journal "$argv[1]"\t$fish_pid\t"$argv[2]"\t"$argv[3]"\t"$argv[4]"\t"$argv[5]"\t"$argv[6]"
    and return
    test $argv[1] = prompt; and return 1
    # An empty file needs no space. While it is there, termpilot takes no command in the journal for the latest.
    set -g __pilot_lost
    test -w $__pilot_dir -a ! -e $__pilot_dir/lost; and /bin/sh -c ': >>"$0"' $__pilot_dir/lost 2>/dev/null
    return 1
end

# Records that an earlier write has failed, if one has. It fails if the journal still cannot be written.
function __pilot_record_loss
    set -q __pilot_lost; or test -e $__pilot_dir/lost; or return 0
    __pilot_append journal lost\t$fish_pid\t\t\t\t\t; or return
    set -e __pilot_lost
    /usr/bin/env -i PATH="/usr/bin:/bin:$PATH" rm -f -- $__pilot_dir/lost 2>/dev/null
    return 0
end

# fish has no clock, but from 3.5 it can tell the age of a file, to the second. This one never changes.
set -g __pilot_epoch 0
if builtin -q path
    set __pilot_epoch (builtin path mtime $__pilot_dir/clock)
end

# Succeeds if access may be off: the settings cannot be read, or give it any value but full, own or read.
# Only the letters and equals signs of a line count, up to a comment or a list. So quotes, CRLF and UTF-16 do not matter.
function __pilot_is_off
    test -e $__pilot_settings -o -L $__pilot_settings; or return 1
    test -r $__pilot_settings -a ! -d $__pilot_settings; or return 0
    string replace -ra '[#[].*|[^a-zA-Z=]' '' <$__pilot_settings | string match -qri 'access=(?!(full|own|read)$)'
end

# Succeeds if fish keeps every line out of its history file.
function __pilot_saves_no_history
    test -n "$fish_private_mode"; and return
    set -q fish_history; and test -z "$fish_history"
end

# From version 4, the person's fish_should_add_to_history keeps a line out by failing. fish tells no one of it, and it must not
# run twice. So while the prompt waits, a function of ours has its name. That puts theirs back, calls it and notes its verdict.
function __pilot_hold_filter
    set -g __pilot_verdict person
    string match -qr '^[4-9]' $version; and builtin functions -q fish_should_add_to_history; or return
    set __pilot_verdict unsure # if it is defined anew while the prompt waits
    set -l __pilot_text (builtin functions fish_should_add_to_history)
    string match -q '*__pilot_filter*' -- $__pilot_text; and return
    set -g __pilot_filter $__pilot_text
    function fish_should_add_to_history
        string join \n -- $__pilot_filter | builtin source
        fish_should_add_to_history $argv; and set __pilot_verdict person; and return 0
        set __pilot_verdict private
        return 1
    end
end

function __pilot_count_stopped
    builtin jobs 2>/dev/null | string match -r '\tstopped\t' | builtin count
end

function __pilot_is_abbreviation
    if builtin -q abbr
        builtin abbr -q -- $argv
    else
        abbr -q -- $argv
    end
end

# Succeeds if a line is the one that __pilot_load entered. fish may have expanded its last word, if that is an abbreviation.
function __pilot_is_accepted -a __pilot_text
    test "$__pilot_text" = "$__pilot_accepted"; and return
    set -l __pilot_expected (string split -n ' ' -- $__pilot_accepted)
    set -l __pilot_words (string split -n ' ' -- $__pilot_text)
    if test "$__pilot_words" != "$__pilot_expected"
        __pilot_is_abbreviation "$__pilot_expected[-1]"; or return
        set -e __pilot_expected[-1]
        set -q __pilot_expected[1]; or return 0
        set __pilot_words $__pilot_words[1..(builtin count $__pilot_expected)]
        test "$__pilot_words" = "$__pilot_expected"
    end
end

function __pilot_preexec --on-event fish_preexec -a __pilot_text
    set -g __pilot_stopped 0
    builtin jobs -q; and set __pilot_stopped (__pilot_count_stopped)
    # Ctrl-C can cut __pilot_load short, and then this line is the person's.
    if test -z "$__pilot_accepted"; or not __pilot_is_accepted "$__pilot_text"
        set -g __pilot_id ''
        set -g __pilot_accepted ''
        if not string match -qr '\A\S' -- $__pilot_text; or test "$__pilot_verdict" = private
            or __pilot_saves_no_history; or __pilot_is_off
            __pilot_write private
            return
        end
        set -g __pilot_id $__pilot_name-$__pilot_prompts
        set -g __pilot_began ''
        test "$__pilot_epoch" = 0; or set __pilot_began {$__pilot_epoch}s(builtin path mtime -R $__pilot_dir/clock)s
        set -g __pilot_marked $__pilot_invisible
        set __pilot_text (string sub -l 1000 -- $__pilot_text | string join \x1f | string collect)
        test "$__pilot_verdict" = person; or set __pilot_text ''
        __pilot_write start $__pilot_id "$__pilot_began" $PWD "$__pilot_verdict" $__pilot_text
    else
        string match -qr '\A ' -- $__pilot_text; and set -g __pilot_forget 1
        __pilot_raise_guard
    end
    set -g __pilot_accepted ''
    test -z "$__pilot_marked"; or builtin printf $__pilot_start $__pilot_id >&2
end

function __pilot_postexec --on-event fish_postexec -a __pilot_text
    set -l __pilot_code $status
    set -l __pilot_ended $__pilot_id
    set -g __pilot_reading ''
    set -g __pilot_id ''
    set -l __pilot_prevented
    if set -q __pilot_exit_code
        set __pilot_code $__pilot_exit_code
        set __pilot_prevented exit
    end
    __pilot_lower_guard
    if test -n "$__pilot_ended"
        # fish keeps the last status for a job that was suspended. Other shells say 128 and the signal.
        if test $__pilot_code = 0; and builtin jobs -q; and test (__pilot_count_stopped) -gt "0$__pilot_stopped"
            set __pilot_code $__pilot_suspended
        else if test $__pilot_code = 0; and string match -qr '(\A|[;&\n])\s*fg( [^;&|\n]*)?\s*\z' -- $__pilot_text
            set __pilot_code '?' # fg gives 0, however its job ends
        end
        set -l __pilot_time
        test -z "$__pilot_began"; or set __pilot_time "$__pilot_began$CMD_DURATION"ms
        __pilot_write end $__pilot_ended "$__pilot_time" $PWD $__pilot_code $__pilot_prevented
        if test -z "$__pilot_marked"
        else if string match -q '*-*' -- $__pilot_ended; or not string match -qr '\A[1-9]\d{0,3}\z' -- "$COLUMNS"
            # After the person's command, fish itself shows an unfinished line.
            builtin printf $__pilot_end $__pilot_ended $__pilot_code >&2
        else
            # If the output has left a line unfinished, a row of spaces wraps, and otherwise they are erased.
            builtin printf "$__pilot_end%$COLUMNS"'s\r\033[K' $__pilot_ended $__pilot_code '' >&2
        end
    end
    # A leading space keeps a line out of the file, but would leave it under Up.
    if test -n "$__pilot_forget"
        set -g __pilot_forget ''
        builtin history delete --exact --case-sensitive -- $__pilot_text
    end
end

# termpilot isolates a command in which it can see an exit. One in a function would end the person's shell, so if the request
# says that the command may call a function, exit is one too for as long as that runs. In a sourced file, exit ends only the file.
function __pilot_raise_guard
    builtin functions -q exit; and return
    for __pilot_program in (string split -n , -- $__pilot_programs)
        test $__pilot_program = '*'; or builtin functions -q -- $__pilot_program; or continue
        set -g __pilot_guard
        function exit
            set -l __pilot_code $argv $status
            status stack-trace | string match -qr 'sourcing file'; and builtin exit $__pilot_code[1]
            set -g __pilot_exit_code $__pilot_code[1]
            /bin/sh -c 'kill -INT $PPID'
        end
        return
    end
end

function __pilot_lower_guard
    set -q __pilot_guard; and builtin functions -e exit
    set -e __pilot_guard
    set -e __pilot_exit_code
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
    __pilot_bind
    __pilot_hold_filter
    __pilot_write prompt $__pilot_name-$__pilot_prompts '' '' "$__pilot_can"
    if string match -q '*99' $__pilot_prompts
        /usr/bin/env -i /bin/sh -c $__pilot_trim - $__pilot_dir/journal 2>/dev/null
    end
end

set -g __pilot_can records key jobs guards $__pilot_edition
string match -qr '\A.\z' é; and set -a __pilot_can utf8
test -z "$__pilot_typed"; or set -g __pilot_forget 1
__pilot_bind

# Handlers run in the order of their definition. Define the person's again, so that what they print comes after the end marker.
builtin functions --handlers-type generic 2>/dev/null | string replace -rf '^fish_postexec (?!__pilot_)' '' |
while builtin read -L __pilot_theirs
    builtin functions $__pilot_theirs | builtin source
end
set -e __pilot_theirs
