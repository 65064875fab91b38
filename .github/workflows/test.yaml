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
      - name: Install iTerm2, with its first-run questions answered
        run: |
          brew install --cask iterm2
          xattr -dr com.apple.quarantine /Applications/iTerm.app
          defaults write com.googlecode.iterm2 SUEnableAutomaticChecks -bool false
          open -a iTerm
      - name: Compile every script with osacompile
        run: go test -v ./iterm
      - name: Run the conformance suite against the app
        run: go test -v ./e2e
        env:
          TERMPILOT_TEST_PASS: real-iterm
      - run: go run . doctor --backends iterm
