# The hook for PowerShell 7. Package journal describes the two files that it uses. Its state is in $__pilot.
# It catches no exception that it can avoid, since that would be added to the person's $Error. So that none of the person's
# definitions matters, powershell.go puts __pilot_ before each variable that starts in lower case, and its module before each cmdlet.

$__pilot.prompts = [int]$__pilot.prompts

# Opens one of the terminal's files, or returns nothing if it has been deleted. termpilot may have it open too.
function global:__pilot_open($name) {
    $path = [IO.Path]::Combine($__pilot.dir, $name)
    if ([IO.File]::Exists($path)) {
        try { [IO.FileStream]::new($path, 'Open', 'ReadWrite', 'ReadWrite, Delete', 0) } catch { $global:Error.RemoveAt(0) }
    }
}

# Adds a line to a file, and returns whether it could. The disk may be full.
function global:__pilot_append($file, $text) {
    $null = $file.Seek(0, 'End')
    try { $file.Write([Text.Encoding]::UTF8.GetBytes("$text`n")); $true } catch { $global:Error.RemoveAt(0); $false }
}

function global:__pilot_read_all($file) {
    $file.Position = 0
    [IO.StreamReader]::new($file).ReadToEnd()
}

# Appends a line to the journal. Where no time is given, it is now.
function global:__pilot_write($kind, $id, $detail, $text, $time) {
    $dir = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath -replace '(?s).*[\t\n].*', '?'
    $time ??= "$([DateTimeOffset]::UtcNow.ToUnixTimeMilliseconds())ms"
    if ($kind -in 'private', 'prompt') { $dir = $time = '' }
    $line, $lost = (($kind, $PID, $id, $time, $dir, $detail, $text) -join "`t"), [IO.Path]::Combine($__pilot.dir, 'lost')
    if ($hasLost = $__pilot['hasLost'] -or [IO.File]::Exists($lost)) { $line = "lost`t$PID`t`t`t`t`t`n$line" }
    $isWritten = if ($file = __pilot_open journal) { try { __pilot_append $file $line } finally { $file.Dispose() } }
    if ($isWritten ? $hasLost : $kind -ne 'prompt') { __pilot_note_loss $lost (-not $isWritten) }
}

# Makes or deletes an empty file, which needs no space. While it is there, termpilot takes no command in the journal for the latest.
function global:__pilot_note_loss($path, $hasLost) {
    $__pilot.hasLost = $hasLost
    if (-not [IO.Directory]::Exists($__pilot.dir)) { return }
    try { if ($hasLost) { [IO.File]::WriteAllText($path, '') } else { [IO.File]::Delete($path) } } catch { $global:Error.RemoveAt(0) }
}

# Shortens the journal as trim.sh does, which needs a Unix shell.
function global:__pilot_trim {
    $path = [IO.Path]::Combine($__pilot.dir, 'journal')
    if (-not [IO.File]::Exists($path)) { return }
    $lines = [IO.File]::ReadAllLines($path)
    $starts = @(for ($i = 1; $i -lt $lines.Count; $i++) { if ($lines[$i] -match '^start(\t[^\t]*){5}\t.') { $i } })
    $first = $starts.Count -gt 100 ? $starts[-100] - 1 : 0
    $kept = @($lines[$first..($lines.Count - 1)] -notmatch '^prompt(\t[^\t]*){6}$') + $lines[-1]
    # The disk may be full, and Windows replaces no file that is being read. The next prompt then tries again.
    try {
        [IO.File]::Copy($path, "$path.new", $true) # for its permissions
        [IO.File]::WriteAllText("$path.new", ($kept[-600..-1 -ge -$kept.Count] -join "`n") + "`n")
        [IO.File]::Move("$path.new", $path, $true)
    } catch { $global:Error.RemoveAt(0) }
    if ($__pilot.mustTrim = [IO.File]::Exists("$path.new")) { [IO.File]::Delete("$path.new") }
}

# Prints a marker, whose format is one for printf.
function global:__pilot_mark($format, $id, $code) {
    $parts = [regex]::Unescape($format).Replace('%.0s', '').Split('%s')
    [Console]::Write($parts.Count -gt 1 ? $parts[0] + $id + ($parts[1..($parts.Count - 1)] -join $code) : $parts[0])
}

# Gives a word in answer to the request. It fails if termpilot has withdrawn the request first.
# .NET cannot append in one step, so the word may overwrite a withdrawal. The end of that longer line then shows.
function global:__pilot_answer($file, $id, $word) {
    (__pilot_append $file "$id $word") -and (__pilot_read_all $file).Split("`n", 4)[3] -cin "$id $word`n", "$id $word`n$id withdrawn`n"
}

# The line editor runs this for termpilot's key. It returns whether there was a request.
function global:__pilot_key {
    if (-not ($file = __pilot_open request)) { return $false }
    try {
        $lines = (__pilot_read_all $file).Replace("$($__pilot.line_end)`n", "`n").Split("`n")
        $id, $for, $deadline, $action, $start, $end, $null = $lines[0].Split(' ')
        if ($lines.Count -ne 4 -or $for -ne $PID) { return $false }
        $buffer = $null
        [Microsoft.PowerShell.PSConsoleReadLine]::GetBufferState([ref]$buffer, [ref]$null)
        $word = if ([DateTimeOffset]::UtcNow.ToUnixTimeSeconds() -gt $deadline) { 'late' }
        elseif (-not $__pilot['atMainPrompt']) { 'nested' }
        elseif ($buffer -cnotmatch '\A([[?\d]*\d(;\d*)+[cRn])*\z') { 'draft' }
        elseif ($action -notin 'run', 'keep') { 'empty' }
        else { 'claim' }
        $isAnswered = __pilot_answer $file $id $word
    } finally { $file.Dispose() }
    if ($word -eq 'claim' -and $isAnswered) { __pilot_load $id $action $start $end $lines $buffer.Length }
    elseif ($word -eq 'claim') { __pilot_write end $id never } # in case termpilot has read the claim
    $true
}

# Records the request's command, and enters it.
function global:__pilot_load($id, $action, $start, $end, $lines, $noise) {
    $time, $text = $lines[1].Split(' ', 2)
    $__pilot.id, $__pilot.startMark, $__pilot.endMark = $id, $start, $end
    __pilot_write start $id agent $text $time
    if ($action -ne 'keep') { __pilot_skip_history }
    __pilot_enter ([regex]::Unescape($lines[2])) $noise
}

# Keeps the next line out of PSReadLine's history.
function global:__pilot_skip_history {
    $options = Get-PSReadLineOption
    $__pilot.historyHandler = @($options.AddToHistoryHandler)
    $options.AddToHistoryHandler = { $false }
}

# Enters a line. noise is the length of what the prompt holds, which can only be a terminal's answer to a query.
function global:__pilot_enter($line, $noise) {
    # PowerShell would ask for the rest of an unfinished line. Through Invoke-Expression, that is an error.
    if ((__pilot_parse $line).errors.Where{ $_.IncompleteInput }) {
        $line = "Invoke-Expression '$([Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($line))'"
    }
    # Drawing the line asks the terminal where the cursor is. As a signal, Ctrl-C would discard the answer, and .NET would wait for ever.
    [Console]::TreatControlCAsInput = $true
    [Microsoft.PowerShell.PSConsoleReadLine]::Replace(0, $noise, $line)
    [Microsoft.PowerShell.PSConsoleReadLine]::AcceptLine()
}

# Says whether access may be off: the settings cannot be read, or give it any value but full, own or read.
# Only the letters and equals signs of a line count, up to a comment or a list. So quotes, CRLF and UTF-16 do not matter.
function global:__pilot_is_off {
    if (-not [IO.File]::Exists($__pilot.settings)) { return [IO.Directory]::Exists($__pilot.settings) }
    try { $text = [IO.File]::ReadAllText($__pilot.settings) } catch { $global:Error.RemoveAt(0); return $true }
    $text -creplace '[#[].*|[^a-zA-Z=\n]' -match '(?m)access=(?!(full|own|read)$)'
}

# Says whether PSReadLine saves the line that it has just read. Its AddToHistoryHandler must not run twice, so this looks at what that
# has done. A line that it skipped is not the newest of this session's. One that it keeps only in memory, as the default
# handler does with what looks like a secret, shows only in a private field; without that field, no line counts as saved.
function global:__pilot_is_saved($line) {
    $options = Get-PSReadLineOption
    if ($options.HistorySaveStyle -eq 'SaveNothing' -or $options.HistorySavePath -in '/dev/null', 'NUL') { return $false }
    $items = [Microsoft.PowerShell.PSConsoleReadLine]::GetHistoryItems()
    for ($i = $items.Count - 1; $i -ge 0; $i--) {
        if ($items[$i].CommandLine.Trim() -ceq $line.Trim()) {
            return $false -eq ($items[$i].GetType().GetField('_sensitive', 'NonPublic, Instance'))?.GetValue($items[$i])
        }
        if (-not $items[$i].FromOtherSession) { break }
    }
    $false
}

# Returns what a failure can change. Each write to $LASTEXITCODE makes a new
# object, so that its identity shows whether a command has set it, even to the same number.
function global:__pilot_evidence {
    @{
        code = $ExecutionContext.SessionState.PSVariable.GetValue('global:LASTEXITCODE')
        error = $global:Error.Count ? $global:Error[0] : $null
    }
}

# Returns the code with which a program has failed during the command, unless a later one has succeeded.
function global:__pilot_new_code {
    $code = (__pilot_evidence).code
    if (-not [object]::ReferenceEquals($code, $__pilot.before.code) -and $code -is [int] -and $code -ne 0) { $code }
}

function global:__pilot_has_new_error { -not [object]::ReferenceEquals((__pilot_evidence).error, $__pilot.before.error) }

# Returns a command's syntax tree, and the errors in it.
function global:__pilot_parse($text) {
    $errors = $null
    @{ tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors); errors = $errors }
}

# Says whether a part of a pipeline is a 'program' or script, is 'internal' to PowerShell, or is named by a variable and so 'unknown'.
function global:__pilot_kind_of($element) {
    if ($element -isnot [Management.Automation.Language.CommandAst]) { return 'internal' }
    if (-not ($name = $element.GetCommandName())) { return 'unknown' }
    $command = $ExecutionContext.InvokeCommand.GetCommand($name, 'All')
    if ($command -is [Management.Automation.AliasInfo]) { $command = $command.ResolvedCommand }
    $command -and $command.CommandType -in 'Application', 'ExternalScript' ? 'program' : 'internal'
}

# Returns the exit code of a command after which $? is false: that of a program if one was the last thing to fail, and otherwise 1.
function global:__pilot_failure_code($text) {
    $code = __pilot_new_code
    $last = $null
    foreach ($last in ((__pilot_parse $text).tree.EndBlock)?.Statements) {}
    $isPipeline = $last -is [Management.Automation.Language.PipelineAst]
    if (-not $code) {
        # A comment, a definition or a branch that is not taken leaves $? as the command before had it.
        $isLeftOver = -not $__pilot.hadSucceeded -and -not $isPipeline -and -not (__pilot_has_new_error)
        return $isLeftOver ? 0 : 1
    }
    $kinds = @($isPipeline ? $last.PipelineElements.ForEach{ __pilot_kind_of $_ } : 'unknown')
    if ($kinds -contains 'program') { return $code }
    if ($kinds -notcontains 'unknown' -or $code -eq 1) { return 1 }
    (__pilot_has_new_error) ? '?' : $code
}

# Returns the exit code of a command that termpilot_isolate made a script of, and that did not fail as a script.
function global:__pilot_script_code($script) {
    if ($null -ne $script.succeeded) { return $script.succeeded ? 0 : (__pilot_failure_code $script.text) }
    $script.mayReturn -and ((__pilot_new_code) -or (__pilot_has_new_error)) ? '?' : 0 # it has not reached its last line
}

# Returns the id of the newest entry in PowerShell's history, which a command gets when it ends.
function global:__pilot_history_id { (Get-History -Count 1)?.Id }

function global:__pilot_exit_code($succeeded) {
    $ran, $script = (Get-History -Count 1), $__pilot['script']
    if (-not $ran -or $ran.Id -eq $__pilot['historyId'] -or $ran.CommandLine.Trim() -cne $__pilot['line']) { 'never' }
    elseif ($ran.ExecutionStatus -eq 'Stopped') { 130 }
    elseif ($ran.ExecutionStatus -eq 'Failed') { 1 }
    elseif ($script) { $succeeded ? (__pilot_script_code $script) : (__pilot_new_code) ?? 1 }
    else { $succeeded ? 0 : (__pilot_failure_code $ran.CommandLine) }
}

# Records the end of the line that was last entered. Until that is done, $__pilot.ending holds its $? and its exit code.
# Ctrl-C can stop it at any point. It is then called again, so each step must be safe to repeat.
function global:__pilot_finish {
    if (-not (__pilot_is_nested)) {
        $ending = $__pilot.ending
        if ($__pilot.id) { $ending.code ??= __pilot_exit_code $ending.succeeded }
        __pilot_end_isolation
        if ($__pilot.id) { __pilot_write_end $__pilot.id $ending.code }
        $__pilot.id, $__pilot.atMainPrompt = '', $true
        if (-not (Test-Path Function:PSConsoleHostReadLine)) { __pilot_write_prompt } # there is no PSReadLine
    }
    $__pilot.ending = $null
}

# Writes a command's end to the journal, and its end marker to the terminal.
function global:__pilot_write_end($id, $code) {
    __pilot_write end $id $code
    if ($code -eq 'never' -or -not $__pilot.endMark) { return }
    __pilot_mark $__pilot.endMark $id ("$code" -match '^\d{1,3}$' ? $code : '?')
    # If the output has left a line unfinished, a row of spaces wraps, and otherwise they are erased.
    if ($id -notmatch '-') { [Console]::Write(' ' * [Console]::WindowWidth + "`r`e[K") }
}

# Records a line that has just been entered, unless __pilot_key has.
function global:__pilot_begin($line) {
    if ($handler = $__pilot['historyHandler']) {
        (Get-PSReadLineOption).AddToHistoryHandler = $handler[0]
        $__pilot.historyHandler = $null
    }
    if (-not $__pilot.id) {
        if ($line -notmatch '\S') { return }
        if ($line -notmatch '\A\S' -or (__pilot_is_off) -or -not (__pilot_is_saved $line)) { return __pilot_write private }
        $__pilot.id = "$($__pilot.name)-$($__pilot.prompts)"
        $__pilot.startMark, $__pilot.endMark = $__pilot.invisible ? ($__pilot.start, $__pilot.end) : ('', '')
        __pilot_write start $__pilot.id person ($line.Substring(0, [Math]::Min($line.Length, 1000)) -replace '\r?\n', "`u{1f}")
    }
    $__pilot.line, $__pilot.historyId = $line.Trim(), (__pilot_history_id)
    $__pilot.before = __pilot_evidence
    __pilot_mark $__pilot.startMark $__pilot.id
}

# A debugger, a nested prompt and a remote session are all parts of the command that led to them.
function global:__pilot_is_nested { $ExecutionContext.SessionState.PSVariable.GetValue('NestedPromptLevel') -or $Host.IsRunspacePushed }

# The next two stand in for functions of the host's, by an alias. That comes before a function of the same name, so
# they stay in place when a theme defines those anew. Each hands on $?, which Write-Error makes false with no other effect.

function global:__pilot_prompt {
    $succeeded = $?
    $__pilot.ending = @{ succeeded = $succeeded; code = $null }
    __pilot_finish
    if (-not $succeeded) { Write-Error '' -ErrorAction Ignore }
    & $function:prompt
}

function global:__pilot_read_line {
    $succeeded = $?
    __pilot_finish_stopped_prompt
    if ($__pilot['atMainPrompt']) { __pilot_write_prompt ((__pilot_bind) ? 'records key' : 'records') }
    if (-not $succeeded) { Write-Error '' -ErrorAction Ignore }
    $line = & $function:PSConsoleHostReadLine
    if ($__pilot['atMainPrompt']) {
        $__pilot.atMainPrompt, $__pilot.hadSucceeded = $false, $succeeded
        __pilot_begin $line
    }
    $line
}

# Records the command's end if Ctrl-C has kept __pilot_prompt from doing so. A Ctrl-C that has ended a program
# can reach PowerShell so late that it stops the prompt function, but it never stops the reading of a line.
# PowerShell has then shown PS> as its prompt. That is moved to after the end marker, or it would count as output.
function global:__pilot_finish_stopped_prompt {
    if (__pilot_prompt_never_began) { $__pilot.ending = @{ code = '?' } } # $? has been lost
    if (-not $__pilot['ending']) { return }
    [Console]::Write("`r`e[K")
    __pilot_finish
    [Console]::Write('PS>')
}

# Says whether a command has ended, and __pilot_prompt is in place but has not got as far as its first statement.
function global:__pilot_prompt_never_began {
    $__pilot.id -and -not $__pilot['ending'] -and -not (__pilot_is_nested) -and (__pilot_history_id) -ne $__pilot['historyId'] -and
    (Get-Alias prompt -ErrorAction Ignore)?.Definition -eq '__pilot_prompt'
}

# Binds the key, which a change of editing mode undoes. It fails rather than displace a script of the person's.
# On Unix, PSReadLine takes Ctrl-^ for Ctrl-@, so the function that was bound to that is still called when there is no request.
function global:__pilot_bind {
    $binding = @{ Chord = $IsWindows ? 'Ctrl+Shift+F12' : 'Ctrl+@'; BriefDescription = 'termpilot' }
    $bound = @(Get-PSReadLineKeyHandler -Chord $binding.Chord)
    if ($bound -and $bound[0].Group -eq 'Custom') { return $bound[0].Function -eq 'termpilot' }
    $__pilot.displaced = $bound ? $bound[0].Function : $null
    $binding.ScriptBlock = {
        if (-not (__pilot_key) -and $__pilot.displaced) {
            [Microsoft.PowerShell.PSConsoleReadLine]::($__pilot.displaced)($args[0], $args[1])
        }
    }
    Set-PSReadLineKeyHandler @binding
    if ((Get-PSReadLineOption).EditMode -eq 'Vi') { Set-PSReadLineKeyHandler @binding -ViMode Command }
    $true
}

# Records a prompt, and now and then shortens the journal.
function global:__pilot_write_prompt($abilities) {
    __pilot_write prompt "$($__pilot.name)-$((++$__pilot.prompts))" "$abilities utf8 program=pwsh $($__pilot.edition)"
    if ($__pilot.prompts % 100 -eq 99 -or $__pilot['mustTrim']) { __pilot_trim }
}

# Writes a command to a script, and returns its path. exit ends only that, and its variables and functions are its own.
# With -Restore, the next prompt also puts the directory and the environment back.
function global:termpilot_isolate($command, [Alias('Restore')][switch]$restore) {
    # Only a last line of the script's own can see whether the command's last statement failed.
    $parsed, $reporting = (__pilot_parse $command), "$command`n`n`$__pilot.script.succeeded = `$?"
    $canReport = -not $parsed.errors -and -not (__pilot_parse $reporting).errors
    $__pilot.script = @{
        path = [IO.Path]::Combine($__pilot.dir, "isolated-$PID.ps1"); text = $command; succeeded = $null
        mayReturn = -not $canReport -or $parsed.tree.Find({ $args[0] -is [Management.Automation.Language.ReturnStatementAst] }, $false)
        dir = $restore ? (Get-Location).Path : $null; env = [Environment]::GetEnvironmentVariables()
    }
    [IO.File]::WriteAllText($__pilot.script.path, $canReport ? $reporting : $command)
    $__pilot.script.path
}

function global:__pilot_end_isolation {
    if (-not ($script = $__pilot['script'])) { return }
    if ([IO.File]::Exists($script.path)) { [IO.File]::Delete($script.path) }
    if ($script.dir) { __pilot_restore $script.dir $script.env }
    $__pilot.script = $null
}

# Puts back the directory and the environment variables from before an isolated command.
function global:__pilot_restore($dir, $environment) {
    if ((Get-Location).Path -cne $dir) { Set-Location -LiteralPath $dir -ErrorAction Ignore }
    foreach ($name in @([Environment]::GetEnvironmentVariables().Keys) + @($environment.Keys)) {
        [Environment]::SetEnvironmentVariable($name, $environment[$name] ?? [NullString]::Value)
    }
}

# PowerShell keeps its location to itself. Give it to the process too, where termpilot and the terminal look for it.
function global:__pilot_follow_location {
    $dir = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    # On Windows, a process's directory can have at most 258 characters. Its nearest parent that fits still matches most hide rules.
    while ($IsWindows -and $dir.Length -gt 258) { $dir = [IO.Path]::GetDirectoryName($dir) }
    if ([IO.Directory]::Exists($dir)) { [Environment]::CurrentDirectory = $dir }
}

if (-not $__pilot['followsLocation']) {
    $__pilot.followsLocation = $true
    $ExecutionContext.InvokeCommand.LocationChangedAction = [Delegate]::Combine(
        $ExecutionContext.InvokeCommand.LocationChangedAction,
        [EventHandler[Management.Automation.LocationChangedEventArgs]] { __pilot_follow_location })
    __pilot_follow_location
}
Set-Alias -Scope Global -WhatIf:$false -Confirm:$false PSConsoleHostReadLine __pilot_read_line
# Some themes ask Get-Command for the prompt's code, to wrap it.
Set-Alias -Scope Global -WhatIf:$false -Confirm:$false prompt __pilot_prompt -PassThru |
    Add-Member -Force ScriptProperty ScriptBlock { $function:prompt }
