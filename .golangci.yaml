version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, lll, misspell, nilerr, revive, unconvert, unparam]
  settings:
    # These rules hold the layout in docs/design.md. Imports go down it, and never up.
    depguard:
      rules:
        product:
          files: [$all, "!$test", "!**/internal/testkit/**", "!**/e2e/**", "!**/bench/**", "!**/itermtest/**", "!**/terminaltest/**"]
          deny:
            - {pkg: termpilot/internal/testkit, desc: fakes and rigs must not reach the binary}
        front-ends:
          files: ["**/internal/mcpserver/**", "**/internal/render/**", "**/internal/cli/**", "!$test"]
          deny:
            - {pkg: termpilot/internal/session, desc: "a front end acts through control, so that no guard can be passed by"}
            - {pkg: termpilot/internal/policy$, desc: "a front end acts through control, which admits each call once"}
        core:
          files: ["**/internal/control/**", "**/internal/policy/**", "**/internal/session/**", "**/internal/output/**", "!$test"]
          deny:
            - {pkg: termpilot/internal/backend, desc: "the core reaches a backend only as a terminal.Backend, so that all behave alike"}
            - {pkg: termpilot/iterm, desc: "the core reaches a backend only as a terminal.Backend, so that all behave alike"}
            - {pkg: termpilot/internal/cli, desc: "the core serves every front end, and so knows none"}
            - {pkg: termpilot/internal/mcpserver, desc: "the core serves every front end, and so knows none"}
            - {pkg: termpilot/internal/render, desc: "the core serves every front end, and so knows none"}
        policy:
          files: ["**/internal/policy/**", "!$test"]
          deny:
            - {pkg: termpilot/internal/control, desc: control asks the guard and not the other way round}
            - {pkg: termpilot/internal/session/, desc: "a guard only looks at a terminal, and never types into one"}
        session:
          files: ["**/internal/session/**", "!$test"]
          deny:
            - {pkg: termpilot/internal/control, desc: a session does what it is asked and knows of no tool}
            - {pkg: termpilot/internal/policy, desc: whether a caller may act is settled before a session is used}
        run:
          files: ["**/internal/session/run/**", "**/internal/session/stop/**", "!$test"]
          deny:
            - {pkg: termpilot/internal/session/wait, desc: "these hold the typing lock, which must be given back before a wait"}
        one-source:
          files: ["**/internal/**", "!**/internal/session/source.go", "!**/internal/output/scraped/**", "!$test"]
          deny:
            - {pkg: termpilot/internal/output/marked, desc: nothing above the two sources may ask which it has}
            - {pkg: termpilot/internal/output/scraped, desc: "exact output must not depend on guesses, nor may anything above ask which it has"}
        output:
          files: ["**/internal/output/**", "!$test"]
          deny:
            - {pkg: termpilot/internal/session, desc: "a source is told what it needs, so that it can be tested on plain text"}
        backends:
          files: ["**/internal/backend/**", "**/iterm/**", "!**/itermtest/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: termpilot/internal/session, desc: "a backend only lists, reads, sends, opens and closes"}
            - {pkg: termpilot/internal/policy, desc: "the guards are written once, above every backend"}
            - {pkg: termpilot/internal/output, desc: "cursors, limits and masking are written once, above every backend"}
        foundations:
          files: ["**/internal/shell/**", "**/internal/state/**", "**/internal/problem/**", "**/internal/poll/**", "**/procs/**", "**/terminal/*.go", "!$test"]
          list-mode: lax
          allow: [termpilot/internal/output/redact]
          deny:
            - {pkg: termpilot/internal/session, desc: "both the core and the backends use these, so they know of neither"}
            - {pkg: termpilot/internal/output, desc: "both the core and the backends use these, so they know of neither"}
            - {pkg: termpilot/internal/policy, desc: "both the core and the backends use these, so they know of neither"}
            - {pkg: termpilot/internal/backend, desc: "both the core and the backends use these, so they know of neither"}
        # Package detect must stay pure, so that a table of observations can test every decision. It may import nothing that does I/O.
        detect:
          list-mode: strict
          files: ["**/internal/detect/**", "!$test"]
          allow: [cmp$, fmt$, hash/crc32$, regexp$, slices$, strings$, time$, unicode, termpilot/internal/detect/reader$, termpilot/terminal$]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|LoadLocation)$
          msg: package detect gets the time from its observations
        - pattern: ^(print|println|fmt\.(F?[Pp]rint|F?[Ss]can).*|terminal\.(Environ|FindProgram|Spec\.(Command|Program)))$
          msg: package detect does no I/O
    lll:
      line-length: 140
      tab-width: 4
    misspell:
      ignore-rules: [terminalis]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: internal/detect/
      - linters: [lll] # a row of a table reads best on one line
        path: _test\.go$
      - linters: [lll] # a struct tag cannot be wrapped
        source: '`json:'
formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
