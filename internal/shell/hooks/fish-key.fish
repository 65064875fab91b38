# The part of fish's hook that answers a request when the key is pressed.

set -g __pilot_key_name \x1e
string match -qr '^[4-9]' $version; and set __pilot_key_name ctrl-^

# Binds Ctrl-^ wherever it is not bound to our function. What the person had bound it to is saved, as the line that bind prints.
function __pilot_bind
    for __pilot_mode in default insert
        set -l __pilot_binding (builtin bind --user -s -M $__pilot_mode $__pilot_key_name)
        string match -q -- '* __pilot_key' "$__pilot_binding"; and continue
        set -g __pilot_their_key_$__pilot_mode $__pilot_binding
        builtin bind -M $__pilot_mode $__pilot_key_name __pilot_key
    end
end

# Does what the person had bound the key to.
function __pilot_press_their_key
    set -l __pilot_saved __pilot_their_key_$fish_bind_mode
    string join \n -- $$__pilot_saved | builtin read -z --tokenize --list __pilot_words
    builtin argparse M/mode= m/sets-mode= -- $__pilot_words[2..-1]; or return
    set -q _flag_m; and set fish_bind_mode $_flag_m
    for __pilot_action in $argv[2..-1]
        if builtin bind --function-names | string match -q -- $__pilot_action
            builtin commandline -f $__pilot_action
        else
            builtin eval $__pilot_action
        end
    end
end

# Gives a word in answer to the request. It fails if termpilot has withdrawn the request first.
function __pilot_answer -a __pilot_request __pilot_word
    set -l __pilot_text
    test -w $__pilot_dir/request; or return
    # Open the file before answering. termpilot may then delete it at once, and fish cannot be kept from warning of a missing file.
    begin
        __pilot_append request "$__pilot_request $__pilot_word"; and builtin read -z __pilot_text
    end <$__pilot_dir/request
    set -l __pilot_lines (string split \n -- $__pilot_text | string match -- "$__pilot_request *" | string split \n)
    test "$__pilot_lines[2]" = "$__pilot_request $__pilot_word"
end

# The line editor runs this for Ctrl-^.
function __pilot_key
    set -l __pilot_lines
    test -r $__pilot_dir/request; and set __pilot_lines (string replace -r "$__pilot_line_end\$" '' <$__pilot_dir/request | string split \n)
    set -l __pilot_head (string split ' ' -- $__pilot_lines[1])
    set -l __pilot_request $__pilot_head[1]
    set -l __pilot_buffer (builtin commandline)
    if test "$__pilot_head[2]" != $fish_pid; or set -q __pilot_lines[4]
        __pilot_press_their_key
    else if test "$__pilot_epoch" != 0
        and test (builtin math $__pilot_epoch + (builtin path mtime -R $__pilot_dir/clock)) -gt $__pilot_head[3]
        __pilot_answer $__pilot_request late
    else if test -n "$__pilot_reading"; or builtin commandline --paging-mode
        __pilot_answer $__pilot_request nested
    else if not string match -qr '\A([[?0-9]*[0-9](;[0-9]*)+[cRn])*\z' -- "$__pilot_buffer"
        __pilot_answer $__pilot_request draft
    else if test $__pilot_head[4] != run -a $__pilot_head[4] != keep
        builtin jobs -q; and __pilot_append request (builtin jobs --group | string collect)
        __pilot_answer $__pilot_request empty
    else
        # Without a handler, Ctrl-C would end this half way, and bring no new prompt to show that the command never ran.
        set -e __pilot_is_cancelled
        function __pilot_note_ctrl_c --on-signal INT
            set -g __pilot_is_cancelled
        end
        if __pilot_answer $__pilot_request claim
            set -g __pilot_start $__pilot_head[5]
            set -g __pilot_end $__pilot_head[6]
            set -g __pilot_programs $__pilot_head[7]
            __pilot_load $__pilot_request $__pilot_head[4] $__pilot_lines[2] $__pilot_lines[3]
        end
        builtin functions -e __pilot_note_ctrl_c
    end
end

# Records the request's command, and enters it. After Ctrl-C it enters an empty line instead.
function __pilot_load -a __pilot_request __pilot_action __pilot_text __pilot_line
    set __pilot_text (string split -m 1 ' ' -- $__pilot_text)
    if not __pilot_write start $__pilot_request $__pilot_text[1] $PWD agent $__pilot_text[2]
        __pilot_append request "$__pilot_request unwritable"
        return
    end
    set __pilot_line (builtin printf %b $__pilot_line | string collect)
    set -g __pilot_id $__pilot_request
    set -g __pilot_marked 1
    set -g __pilot_began $__pilot_text[1]

    set -l __pilot_space
    test $__pilot_action = keep; or set __pilot_space ' '
    builtin commandline -r -- "$__pilot_space$__pilot_line"
    # fish would keep a line that it cannot parse in its editor. Through eval, that is an error with an exit code.
    builtin commandline --is-valid 2>/dev/null
    or builtin commandline -r -- "$__pilot_space"'eval '(string escape -- $__pilot_line)
    set -g __pilot_accepted (builtin commandline | string collect)
    set -q __pilot_is_cancelled; and builtin commandline -r ''
    builtin commandline -f execute
end
