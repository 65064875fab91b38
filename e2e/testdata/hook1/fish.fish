# The hooks for fish.

function __tp_count_stopped
    jobs 2>/dev/null | string match -r '\tstopped\t' | count
end

function __tp_preexec --on-event fish_preexec
    test -r $__tp_file; or return 0
    set -l lines (string match -r '.+' <$__tp_file)
    switch (count $lines)
        case 1
            set -g __tp_stopped (__tp_count_stopped)
            printf $__tp_start $lines[1] >&2
        case 2
            echo later >>$__tp_file
    end
end

function __tp_postexec --on-event fish_postexec
    set -l code $status
    test -r $__tp_file; or return 0
    set -l lines (string match -r '.+' <$__tp_file)
    if test (count $lines) = 1
        # fish keeps the last status for a job that was suspended. Other shells say 128 and the signal.
        if set -q __tp_stopped; and test $code = 0 -a (__tp_count_stopped) -gt $__tp_stopped
            set code $__tp_suspended
        end
        printf '%s %s\n' $code (string replace -a \n '?' $PWD) >>$__tp_file
        printf $__tp_end $lines[1] $code >&2
    end
end

# Handlers run in the order of their definition. Define the person's again, so
# that what they print comes after the end marker.
for __tp_theirs in (functions --handlers-type generic 2>/dev/null | string replace -rf '^fish_postexec ' '' | string match -v __tp_postexec)
    functions $__tp_theirs | source
end
set -e __tp_theirs
