version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, misspell, nilerr, revive, unconvert, unparam]
  settings:
    # Package detect must stay pure: it may import nothing that does I/O, and may not read the clock or print.
    depguard:
      rules:
        detect:
          list-mode: strict
          files: ["**/internal/detect/*.go", "**/internal/detect/reader/*.go", "!$test"]
          allow: [cmp$, fmt$, hash/crc32$, regexp$, slices$, strings$, time$, unicode, termpilot/internal/detect/reader$, termpilot/terminal$]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|LoadLocation)$
          msg: package detect gets the time from its observations
        - pattern: ^(print|println|fmt\.(F?[Pp]rint|F?[Ss]can).*|terminal\.(Environ|FindProgram|Spec\.(Command|Program)))$
          msg: package detect does no I/O
    misspell:
      ignore-rules: [terminalis]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: internal/detect/
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
