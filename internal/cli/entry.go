package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"termpilot/internal/cli/clients"
	"termpilot/internal/shell"
	"termpilot/internal/state/config"
)

// entry returns how a client is to start this binary. It has the flags that cmd was
// given, and keeps the others from the old entry, so that installing again never widens access.
// isText chooses --results text, unless that flag is given.
func (a *app) entry(cmd *cobra.Command, old clients.Entry, isText bool) (e clients.Entry, err error) {
	values := map[string]string{}
	for _, flag := range []string{"tools", "results", "access", "backends"} {
		value, readable := flagIn(append([]string{old.Command}, old.Args...), flag)
		switch given := cmd.Flag(flag); {
		case given.Changed && flag == "backends":
			value = strings.Join(a.only, ",")
		case given.Changed:
			value = given.Value.String()
		case flag == "results" && isText:
			value = textResults
		case !readable:
			return e, fmt.Errorf("the entry has a --%s that termpilot cannot read, so it was left as it is; give that flag again", flag)
		}
		values[flag] = value
	}
	if e.Args, err = serverArgs(values["tools"], values["results"], values["access"], values["backends"]); err != nil {
		return e, exitError{exitUsage, fmt.Errorf("%w. Flags that are not given are kept from the entry", err)}
	}
	if os.Getenv("TERMPILOT_HOME") != "" { // or the server would not see these settings and terminals
		e.Env = map[string]string{"TERMPILOT_HOME": a.home.State}
	}
	e.Command, err = clients.OwnPath()
	return e, err
}

// flagIn returns the value that args give a flag, or "". readable is false if
// they mention it in some other way, such as inside a line for sh -c.
func flagIn(args []string, flag string) (value string, readable bool) {
	var values []string
	for i, arg := range args {
		switch joined, isJoined := strings.CutPrefix(arg, "--"+flag+"="); {
		case isJoined:
			values = append(values, joined)
		case arg == "--"+flag && i+1 < len(args):
			values = append(values, args[i+1])
		case strings.Contains(arg, "--"+flag):
			return "", false
		}
	}
	if flag != "backends" && len(values) > 1 { // that one adds up; of the others, the last counts
		values = values[len(values)-1:]
	}
	return strings.Join(values, ","), true
}

// serverArgs checks the values of a server's flags, any of which may be empty, and returns its arguments.
func serverArgs(tools, results, access, backends string) (args []string, err error) {
	server := &app{access: access, only: slices.Collect(strings.FieldsFuncSeq(backends, func(r rune) bool { return r == ',' }))}
	if err := server.checkFlags(); err != nil {
		return nil, err
	}
	if tools != "" {
		set, err := server.findSet(tools)
		if err != nil {
			return nil, err
		}
		args = append(args, "--tools", set.Name)
	}
	if results != "" {
		if results, err = parseResults(results); err != nil {
			return nil, err
		}
		args = append(args, "--results", results)
	}
	if access != "" {
		args = append(args, "--access", server.ceiling.String())
	}
	if len(server.only) > 0 {
		args = append(args, "--backends", strings.Join(server.only, ","))
	}
	return args, nil
}

// describeEntry says what an entry will hold. Of its variables it names only ours, since others may be secrets.
func describeEntry(e, old clients.Entry) string {
	text := "It runs: " + shell.Join(append([]string{e.Command}, e.Args...))
	if dir := cmp.Or(e.Env["TERMPILOT_HOME"], old.Env["TERMPILOT_HOME"]); dir != "" {
		text += "\nIts TERMPILOT_HOME is " + dir
	}
	if access, _ := flagIn(e.Args, "access"); access != "" && access != config.Full.String() {
		return text + fmt.Sprintf("\nIts access is at most %s.", access)
	}
	return text + "\nIts access is whatever `termpilot access` says, which is full by default."
}
