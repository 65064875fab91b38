// Termpilot lets an AI agent list, read, type into, run commands in, stop and
// close a person's real terminals. With no arguments it serves MCP on stdio.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"termpilot/internal/cli"
)

// version is set by the release build.
var version string

func main() {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = strings.Trim(strings.TrimPrefix(info.Main.Version, "v"), "()")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := cli.Run(ctx, version, os.Args[1:])
	stop()
	os.Exit(code)
}
