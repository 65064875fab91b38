# The hook for nushell. Package journal describes the two files that it uses. It is loaded inside a block, so
# its names are not the person's to see. nushell reaches it through the closures in $env.__pilot.
# No file can be used while the current directory has been deleted, so each function that uses one first leaves that.

# nushell runs what is bound to a key as it runs a command, with the hooks before and after it.
const __pilot_key_line = ' do --env $env.__pilot.key'

# What changes is kept in a file, because hiding an overlay takes $env back to what it was before that was used.
def __pilot_state_file [] { $__pilot.dir | path join $'nu-($__pilot.name)' }

def __pilot_state [] {
    try { cd /; open --raw (__pilot_state_file) | from json } catch { {prompts: ($__pilot.prompts | into int), id: ''} }
}

def __pilot_set [changes: record] {
    try { cd /; __pilot_state | merge $changes | to json --raw | save --force (__pilot_state_file) }
}

def __pilot_append [name: string, line: string] {
    let file = $__pilot.dir | path join $name
    try { cd /; if ($file | path exists) { $line + "\n" | save --raw --append $file } }
}

# Appends a line to the journal. Where no time is given, it is now.
def __pilot_write [kind: string, id = '', detail = '', text = '', time?: string] {
    let dir = if $env.PWD =~ '[\t\n]' { '?' } else { $env.PWD }
    let time_and_dir = if $kind in [private prompt] { ['' ''] } else { [($time | default $'(date now | into int)ns') $dir] }
    __pilot_append journal ([$kind $nu.pid $id ...$time_and_dir $detail $text] | str join "\t")
}

# Prints a marker, whose format is one for printf.
def __pilot_mark [format: string, id: string, code = ''] {
    let text = $format | str replace --all '\033' "\e" | str replace --all '\040' ' ' | str replace '\007' "\a" |
        str replace '\r' "\r" | str replace '\n' "\n"
    print --no-newline --raw ($text | str replace '%.0s' '' | str replace '%s' $id | str replace '%s' $code)
}

def __pilot_request [] { try { cd /; open --raw ($__pilot.dir | path join request) | decode utf-8 | split row "\n" } catch { [] } }

# Gives a word in answer to the request. It fails if termpilot has withdrawn the request first.
def __pilot_answer [id: string, word: string] {
    __pilot_append request $'($id) ($word)'
    (__pilot_request | skip 3 | where $it starts-with $'($id) ').0? == $'($id) ($word)'
}

# Returns the answer to a request that asks for an action before a deadline.
def __pilot_verdict [action: string, deadline: string, missed_prompt: bool] {
    if (date now | into int) // 1_000_000_000 > ($deadline | into int) { return 'late' }
    if (commandline) !~ '\A([\[?0-9]*[0-9](;[0-9]*)+[cRn])*\z' { return 'draft' }
    if $action in [check resume] { 'empty' } else if $missed_prompt { 'reinstalled' } else { 'claim' }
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
    if ($lines | length) < 4 { return }
    let head = $lines.0 | split row ' '
    if $head.1 != ($nu.pid | into string) { return }
    let word = __pilot_verdict $head.3 $head.2 $missed_prompt
    if not (__pilot_answer $head.0 $word) or $word != claim { return }

    let record = $lines.1 | split row --number 2 ' '
    let space = if $head.3 == keep { '' } else { ' ' }
    let line = $space + ($lines.2 | split row '\\' | str replace --all '\n' "\n" | str join '\')
    __pilot_set {id: $head.0, start: $head.4, end: $head.5, loaded: ($line | hash md5)}
    __pilot_write start $head.0 agent $record.1 $record.0
    commandline edit --replace --accept $line
}

def __pilot_is_off [] {
    try { cd /; (open --raw $__pilot.settings | decode utf-8 | str replace --all --regex '\x00|#.*' '') =~ '(?i)access.*=.*off' } catch { false }
}

def __pilot_count_frozen [] { job list | where type == frozen | length }

# Records a line that has just been entered, unless __pilot_key has.
def __pilot_begin [] {
    let line = commandline
    if $line == $__pilot_key_line { return }
    let state = __pilot_state
    __pilot_set {loaded: null, keyed: false, frozen: (__pilot_count_frozen)}
    if $state.loaded? == ($line | hash md5) { return (__pilot_mark $state.start $state.id) }
    if $state.loaded? != null { __pilot_write end $state.id '?' }
    __pilot_set {id: ''}
    if $line !~ '\S' { return }
    if $line !~ '\A\S' or (__pilot_is_off) { return (__pilot_write private) }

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
    __pilot_write prompt $'($__pilot.name)-($state.prompts + 1)' 'records key utf8 program=nu'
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
    # The terminal sends the same byte for Ctrl-6. While a menu is open, the first event takes the key, and there is no answer.
    $env.config.keybindings = ($env.config.keybindings | where $it.name? != termpilot) ++ [{
        name: termpilot, modifier: control, keycode: char_6, mode: [emacs vi_insert vi_normal]
        event: {until: [{send: MenuPagePrevious} {send: ExecuteHostCommand, cmd: $__pilot_key_line}]}
    }]
    $prompt not-in $hooks.pre_prompt or $begin not-in $hooks.pre_execution
}

$env.__pilot = {key: {|| __pilot_key }, begin: {|| __pilot_begin }, finish: {|| __pilot_finish }, prompt: {|| __pilot_prompt }}
__pilot_install | ignore
