# The hook for nushell. Package journal describes the two files that it uses. It is loaded inside a block, so
# its names are not the person's to see. nushell reaches it through the closures in $env.__pilot.
# No file can be used while the current directory has been deleted, so each function that uses one first leaves that.

# nushell runs what is bound to a key as it runs a command, with the hooks before and after it.
const __pilot_key_line = ' do --env $env.__pilot.key'

# What changes is kept in a file, because hiding an overlay takes $env back to what it was before that was used.
def __pilot_state_file [] { $__pilot.dir | path join $'nu-($__pilot.name)' }

# On macOS, open is often an alias for the system's program, and nushell before 0.112 has no other way to reach its own.
def __pilot_read [file: string] {
    cd /
    if (which open).0.type == built-in { return (open --raw $file | into binary | decode utf-8) }
    let result = ^/bin/cat $file | complete
    if $result.exit_code != 0 { error make {msg: $result.stderr} }
    $result.stdout | into binary | decode utf-8
}

def __pilot_state [] {
    try { __pilot_read (__pilot_state_file) | from json | merge {} } catch { {prompts: ($__pilot.prompts | into int), id: ''} }
}

def __pilot_set [changes: record] {
    try { cd /; __pilot_state | merge $changes | to json --raw | save --force (__pilot_state_file) }
}

# Adds a line to one of the terminal's files, and returns whether it could. The disk may be full.
def __pilot_append [name: string, line: string] {
    let file = $__pilot.dir | path join $name
    try { cd /; if ($file | path exists) { $line + "\n" | save --raw --append $file; true } else { false } } catch { false }
}

# Makes an empty file, which needs no space. While it is there, termpilot takes no command in the journal for the latest.
def __pilot_note_loss [] { try { cd /; '' | save --raw --append ($__pilot.dir | path join lost) } }

# Records that an earlier write has failed, if one has. It returns false if the journal still cannot be written.
def __pilot_record_loss [] {
    cd /
    let file = $__pilot.dir | path join lost
    if not ($file | path exists) { return true }
    if not (__pilot_append journal $"lost\t($nu.pid)\t\t\t\t\t") { return false }
    do { ^/bin/sh -c 'PATH=/usr/bin:/bin:$PATH; rm -f -- "$0"' $file | complete } | ignore
    true
}

# Appends a line to the journal. Where no time is given, it is now.
def __pilot_write [kind: string, id = '', detail = '', text = '', time?: string] {
    let dir = if $env.PWD =~ '[\t\n]' { '?' } else { $env.PWD }
    let time_and_dir = if $kind in [private prompt] { ['' ''] } else { [($time | default $'(date now | into int)ns') $dir] }
    let line = [$kind $nu.pid $id ...$time_and_dir $detail $text] | str join "\t"
    if not ((__pilot_record_loss) and (__pilot_append journal $line)) and $kind != prompt { __pilot_note_loss }
}

# Prints a marker, whose format is one for printf.
def __pilot_mark [format: string, id: string, code = ''] {
    let text = $format | str replace --all '\033' "\e" | str replace --all '\040' ' ' | str replace '\007' "\a" |
        str replace '\r' "\r" | str replace '\n' "\n"
    print --no-newline --raw ($text | str replace '%.0s' '' | str replace '%s' $id | str replace '%s' $code)
}

def __pilot_request [] {
    try { __pilot_read ($__pilot.dir | path join request) | str replace --all $"($__pilot.line_end)\n" "\n" | split row "\n" } catch { [] }
}

# Gives a word in answer to the request. It fails if termpilot has withdrawn the request first, or has put another in its place.
def __pilot_answer [id: string, word: string] {
    __pilot_append request $'($id) ($word)' | ignore
    let lines = __pilot_request
    ($lines.0? | default '') starts-with $'($id) ' and ($lines | skip 3 | where $it starts-with $'($id) ').0? == $'($id) ($word)'
}

# Returns the answer to a request that asks for an action before a deadline.
def __pilot_verdict [action: string, deadline: string, missed_prompt: bool] {
    if (date now | into int) // 1_000_000_000 > ($deadline | into int) { return 'late' }
    if (commandline) !~ '\A([\[?0-9]*[0-9](;[0-9]*)+[cRn])*\z' { return 'draft' }
    if $action not-in [run keep] { 'empty' } else if $missed_prompt { 'reinstalled' } else { 'claim' }
}

# Returns each text that a line may have once it is entered. The line editor expands its last word, if that is an abbreviation.
def __pilot_forms [line: string] {
    $env.config.abbreviations? | default {} | transpose short long | where ($line | str trim --right) ends-with $it.short |
        each {|it| $line | str reverse | str replace ($it.short | str reverse) ($it.long | str reverse) | str reverse } | append $line
}

# The line editor runs this for Ctrl-^.
def --env __pilot_key [] {
    let was_displaced = __pilot_install
    # The key works only at a prompt, so a command that is still on record as running is over. That is recorded before any answer,
    # with no time and no exit code: it may have ended long ago, and the person's own hooks may have set another code since.
    let unended = (__pilot_state).id
    if $unended != '' { __pilot_write end $unended '?' '' '' }
    let missed_prompt = $was_displaced or $unended != ''
    __pilot_set (if $missed_prompt { {id: '', loaded: null} } else { {keyed: true, code: $env.LAST_EXIT_CODE} })
    let lines = __pilot_request
    if ($lines | length) != 4 { return } # there is no request, or it has been answered or withdrawn
    let head = $lines.0 | split row ' '
    if $head.1 != ($nu.pid | into string) { return }
    let word = __pilot_verdict $head.3 $head.2 $missed_prompt
    if not (__pilot_answer $head.0 $word) or $word != claim { return }

    let record = $lines.1 | split row --number 2 ' '
    let space = if $head.3 == keep { '' } else { ' ' }
    let line = $space + ($lines.2 | split row '\\' | str replace --all '\n' "\n" | str join '\')
    __pilot_set {id: $head.0, start: $head.4, end: $head.5, loaded: (__pilot_forms $line | hash md5)}
    __pilot_write start $head.0 agent $record.1 $record.0
    commandline edit --replace --accept $line
}

# Returns whether access may be off: the settings cannot be read, or give it any value but full, own or read.
# Only the letters and equals signs of a line count, up to a comment or a list. So quotes, CRLF and UTF-16 do not matter.
def __pilot_is_off [] {
    cd /
    if not ($__pilot.settings | path exists --no-symlink) { return false }
    try {
        (__pilot_read $__pilot.settings | str replace --all --regex '[#\[].*|[^a-zA-Z=\n]' '') =~ '(?im)access=(?!(full|own|read)$)'
    } catch { true }
}

# Returns whether nushell keeps every line out of its history file.
def __pilot_saves_no_history [] {
    let history = $env.config.history
    not $nu.history-enabled or $history.max_size == 0 or $history.path? == /dev/null
}

def __pilot_count_frozen [] { job list | where type == frozen | length }

# Records a line that has just been entered, unless __pilot_key has.
def __pilot_begin [] {
    let line = commandline
    if $line == $__pilot_key_line { return }
    let state = __pilot_state
    __pilot_set {loaded: null, keyed: false, frozen: (__pilot_count_frozen)}
    if ($line | hash md5) in ($state.loaded? | default []) { return (__pilot_mark $state.start $state.id) }
    if $state.loaded? != null { __pilot_write end $state.id '?' }
    __pilot_set {id: ''}
    if $line !~ '\S' { return }
    if $line !~ '\A\S' or (__pilot_saves_no_history) or (__pilot_is_off) { return (__pilot_write private) }

    let id = $'($__pilot.name)-($state.prompts)'
    let is_marked = $__pilot.invisible != ''
    __pilot_set {id: $id, end: (if $is_marked { $__pilot.end } else { '' })}
    __pilot_write start $id person ($line | str substring --grapheme-clusters ..<1000 | str replace --all "\n" "\u{1f}")
    if $is_marked { __pilot_mark $__pilot.start $id }
}

# Records the end of the line that was last entered, if that has not been done.
def __pilot_finish [] {
    let state = __pilot_state
    if $state.id == '' or $state.keyed? == true { return }
    # Other shells say 128 and the signal. nushell gives minus the signal for a program that one has ended, and 0 for one that is suspended.
    let given = $env.LAST_EXIT_CODE | into int
    let is_suspended = $given == 0 and (__pilot_count_frozen) > ($state.frozen? | default 0)
    let code = if $is_suspended { $__pilot.suspended } else if $given < 0 { 128 - $given } else { $given }
    __pilot_set {id: '', loaded: null}
    # Ctrl-C can cut __pilot_begin short, and nushell may then run the line all the same, so what became of it is not known.
    if $state.loaded? != null { return (__pilot_write end $state.id '?') }
    __pilot_write end $state.id ($code | into string)
    __pilot_mark $state.end $state.id ($code | into string)
}

def --env __pilot_prompt [] {
    let state = __pilot_state
    if $state.keyed? == true { # the key is no command, so this is still the same prompt
        __pilot_set {keyed: false}
        $env.LAST_EXIT_CODE = $state.code
        return
    }
    __pilot_finish
    __pilot_install | ignore
    __pilot_set {prompts: ($state.prompts + 1)}
    let key = if ($env.config.keybindings | any {|it| $it.name? == termpilot }) { 'key' } else { '' }
    __pilot_write prompt $'($__pilot.name)-($state.prompts + 1)' $'records ($key) utf8 program=nu ($__pilot.edition)'
    if $state.prompts mod 100 == 98 { do { ^/bin/sh -c $__pilot.trim - ($__pilot.dir | path join journal) | complete } | ignore }
}

# Puts the hook in nushell's settings, and returns whether a part that reports commands was missing. The end is
# recorded before the person's own hooks run, which could print or set another exit code, and the start after them.
def --env __pilot_install [] {
    let finish = 'do $env.__pilot.finish'
    let prompt = 'do --env $env.__pilot.prompt'
    let begin = 'do $env.__pilot.begin'
    let hooks = $env.config.hooks
    $env.config.hooks.env_change.PWD = [$finish] ++ ($hooks.env_change.PWD? | default [] | where $it != $finish)
    $env.config.hooks.pre_prompt = [$prompt] ++ ($hooks.pre_prompt | where $it != $prompt)
    $env.config.hooks.pre_execution = ($hooks.pre_execution | where $it != $begin) ++ [$begin]
    let theirs = $env.config.keybindings | where $it.name? != termpilot
    let modes = keybindings list --modes | get name | where $it =~ '^(?i:emacs|vi_|helix_)'
    # The terminal sends the same byte for Ctrl-6. While a menu is open, the first event takes the key, and there is no answer.
    $env.config.keybindings = $theirs ++ [{
        name: termpilot, modifier: control, keycode: char_6, mode: $modes
        event: {until: [{send: MenuPagePrevious} {send: ExecuteHostCommand, cmd: $__pilot_key_line}]}
    }]
    # A command cannot pass a key on to the line editor, so if the person has bound this one it stays theirs.
    if ($theirs | any {|it| $it.modifier =~ '^(?i)control$' and $it.keycode =~ '^(?i)char_6$' }) { $env.config.keybindings = $theirs }
    $prompt not-in $hooks.pre_prompt or $begin not-in $hooks.pre_execution
}

$env.__pilot = {key: {|| __pilot_key }, begin: {|| __pilot_begin }, finish: {|| __pilot_finish }, prompt: {|| __pilot_prompt }}
__pilot_install | ignore
