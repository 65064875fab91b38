# See docs/contributing.md for the environment that a release needs.
version: 2
project_name: termpilot

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish; do go run . completion $shell >completions/termpilot.$shell; done'

builds:
  - env: [CGO_ENABLED=0]
    goos: [darwin, linux, windows]
    goarch: [amd64, arm64]
    ignore: [{goos: windows, goarch: arm64}] # nothing could test it
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

universal_binaries:
  - replace: true

notarize:
  macos:
    - enabled: '{{ isEnvSet "MACOS_SIGN_P12" }}'
      sign:
        certificate: "{{ .Env.MACOS_SIGN_P12 }}"
        password: "{{ .Env.MACOS_SIGN_PASSWORD }}"
        entitlements: packaging/entitlements.plist
      notarize:
        issuer_id: "{{ .Env.MACOS_NOTARY_ISSUER_ID }}"
        key_id: "{{ .Env.MACOS_NOTARY_KEY_ID }}"
        key: "{{ .Env.MACOS_NOTARY_KEY }}"
        wait: true
        timeout: 20m

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, LICENSE, docs/*, completions/*]

# This makes the MCP bundle and server.json. It is under sboms since no other step of GoReleaser's can make
# more files from the signed binaries, and have them summed and uploaded.
sboms:
  - id: bundle
    artifacts: any
    cmd: go
    args: [run, ../packaging/bundle, "{{ .Env.GITHUB_REPOSITORY }}", "{{ .Tag }}", "{{ .Version }}"]
    documents: [termpilot.mcpb, server.json]

checksum:
  name_template: checksums.txt

homebrew_casks:
  - description: MCP server that lets an AI agent use your real terminals
    homepage: https://github.com/{{ .Env.GITHUB_REPOSITORY }}
    url:
      template: https://github.com/{{ .Env.GITHUB_REPOSITORY }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}
    repository:
      owner: "{{ .Env.HOMEBREW_TAP_OWNER }}"
      name: "{{ .Env.HOMEBREW_TAP_NAME }}"
      token: "{{ .Env.HOMEBREW_TAP_TOKEN }}"
    skip_upload: auto
    completions:
      bash: completions/termpilot.bash
      zsh: completions/termpilot.zsh
      fish: completions/termpilot.fish
    caveats: Run `termpilot install claude-code`, or name another client, then `termpilot doctor`.
    # Gatekeeper stops a quarantined binary that is not signed. The inner braces are Homebrew's.
    custom_block: |
      {{ if not (isEnvSet "MACOS_SIGN_P12") }}postflight_steps do
        on_macos do
          run "/usr/bin/xattr", args: ["-dr", "com.apple.quarantine", "{{ "{{staged_path}}" }}/termpilot"]
        end
      end{{ end }}

scoops:
  - description: MCP server that lets an AI agent use terminals (a preview, with built-in terminals only)
    homepage: https://github.com/{{ .Env.GITHUB_REPOSITORY }}
    license: MIT
    url_template: https://github.com/{{ .Env.GITHUB_REPOSITORY }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}
    repository:
      owner: "{{ .Env.SCOOP_BUCKET_OWNER }}"
      name: "{{ .Env.SCOOP_BUCKET_NAME }}"
      token: "{{ .Env.SCOOP_BUCKET_TOKEN }}"
    # Without a token for the bucket, the rest of a release still goes out.
    skip_upload: '{{ if envOrDefault "SCOOP_BUCKET_TOKEN" "" }}auto{{ else }}true{{ end }}'
