package cli

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"termpilot/internal/mcpserver"
	"termpilot/terminal"
)

// serverGCPercent is above the default because a server's live heap is tiny, which would make the collector run very often.
// Any higher, and a flood of output takes over 60 MB.
const serverGCPercent = 125

// The values of --results.
const (
	structuredResults = "structured"
	textResults       = "text"

	resultsUsage = "structured gives each result as text and as JSON; text suits a client that would show the model only the JSON"
)

var resultForms = []string{structuredResults, textResults}

func parseResults(form string) (string, error) {
	if known := strings.ToLower(strings.TrimSpace(form)); slices.Contains(resultForms, known) {
		return known, nil
	}
	return "", fmt.Errorf("--results takes %s, not %q", strings.Join(resultForms, " or "), form)
}

// findSet returns the tool set with a name, if --backends leaves it something to work on.
func (a *app) findSet(name string) (mcpserver.Set, error) {
	set, err := mcpserver.FindSet(name)
	if err != nil {
		return set, err
	}
	if err := checkAvailable(set.Backend); err != nil {
		return set, fmt.Errorf("--tools %s cannot be served: %w", set.Name, err)
	}
	if len(a.only) > 0 && set.Backend != "" && !slices.Contains(a.only, set.Backend) {
		return set, fmt.Errorf("--tools %s needs the %s backend, which --backends leaves out", set.Name, set.Backend)
	}
	return set, nil
}

func (a *app) serve(ctx context.Context, tools, results string) error {
	terminal.UnsetPlaceholders()
	set, err := a.findSet(tools)
	if err == nil {
		results, err = parseResults(results)
	}
	if err != nil {
		return exitError{exitUsage, err}
	}
	if set.Backend != "" {
		a.only = []string{set.Backend}
	}
	core, done := a.coreToServe(set)
	defer done()
	debug.SetGCPercent(serverGCPercent)
	if isTTY(os.Stdin) {
		remark("serving MCP on stdio, for a client to use. For the commands, see `termpilot --help`.")
	}
	options := mcpserver.Options{Set: set, Version: a.version, TextOnly: results == textResults}
	return mcpserver.Serve(ctx, core, options, os.Stdin, os.Stdout)
}
