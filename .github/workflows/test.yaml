name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: golang:1.26-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: apt-get update -qq && apt-get install -qq -y bzip2
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory '*' && .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: brew install tmux fish nushell # the runner has PowerShell
      # The old bash is the system's own, 3.2. The editor and Debian's plugins are tested on Linux.
      - run: go test ./...
        env:
          TERMPILOT_TEST_PASS: mac
          TERMPILOT_TEST_OLD_BASH: /bin/bash

  windows:
    runs-on: windows-latest # it has PowerShell 7
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go test -short ./...
      - run: go run . doctor
        if: ${{ !cancelled() }}

  iterm:
    runs-on: macos-latest
    timeout-minutes: 30
    env:
      TERMPILOT_OSASCRIPT: /usr/bin/osascript
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Install iTerm2, with its API on and its first-run questions answered
        run: |
          brew install --cask iterm2
          xattr -dr com.apple.quarantine /Applications/iTerm.app
          defaults write com.googlecode.iterm2 EnableAPIServer -bool true
          defaults write com.googlecode.iterm2 SUEnableAutomaticChecks -bool false
          defaults write com.googlecode.iterm2 NoSyncTipsDisabled -bool true
      # macOS asks on behalf of the program that it holds responsible for the job, which differs between runner images.
      - name: Allow this job to control iTerm2, since nobody is there to click Allow
        run: |
          for client in /opt/hca/hosted-compute-agent /opt/hca/start_hca.sh /usr/local/opt/runner/provisioner/provisioner \
            /usr/local/opt/runner/runprovisioner.sh /bin/bash /usr/bin/osascript; do
            sudo sqlite3 ~/Library/Application\ Support/com.apple.TCC/TCC.db "
              INSERT OR REPLACE INTO access (service, client, client_type, auth_value, auth_reason, auth_version,
                indirect_object_identifier_type, indirect_object_identifier)
              VALUES ('kTCCServiceAppleEvents', '$client', 1, 2, 3, 1, 0, 'com.googlecode.iterm2')"
          done
      - name: Start iTerm2, and wait until it answers a script and serves its API
        timeout-minutes: 2
        run: |
          open -a iTerm
          until osascript -e 'tell application id "com.googlecode.iterm2" to count windows'; do sleep 1; done
          until test -S ~/Library/Application\ Support/iTerm2/private/socket; do sleep 1; done
      - name: Compile every script with osacompile
        run: go test -v ./iterm/...
      - name: Run the conformance suite by AppleScript, by the API, and through the wrapper
        run: go test -v ./e2e
        env:
          TERMPILOT_TEST_PASS: real-iterm
      - name: Install the profile, and have doctor try all three
        run: |
          go install .
          export PATH=$(go env GOPATH)/bin:$PATH
          termpilot install iterm2
          termpilot doctor --backends iterm
