//go:build unix

package tmux

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"termpilot/terminal"
)

// hasDeathNotice is 1 if tmux writes on a dead pane's last row. Before 3.3 it is empty, and tmux always does.
const hasDeathNotice = "?remain-on-exit-format,1,"

// paneFields are what is asked about each pane. tmux keeps tabs and newlines out of names.
var paneFields = []string{
	"pid", "start_time", "version", "pane_id", "session_id", "window_id", "pane_tty", "pane_pid",
	"pane_dead", "pane_dead_status", "pane_dead_signal", "pane_input_off", "window_activity",
	"pane_width", "pane_height", "alternate_on", "keypad_cursor_flag", "cursor_x", "cursor_y",
	"synchronized_output_flag", "history_size", "history_limit", "pane_pipe",
	"window_zoomed_flag", "window_linked_sessions", "session_group_size", hasDeathNotice,
	"host", "session_name", "session_group", "window_linked_sessions_list", "window_name", "pane_title",
}

var paneFormat = "#{" + strings.Join(paneFields, "}\t#{") + "}"

var errGarbled = errors.New("tmux's reply was garbled; termpilot needs tmux 3.2 or later")

// A pane is one line of paneFormat, by field.
type pane map[string]string

func parsePane(line string) (pane, error) {
	values := strings.SplitN(strings.ToValidUTF8(line, "\uFFFD"), "\t", len(paneFields))
	if len(values) != len(paneFields) {
		return nil, errGarbled
	}
	p := make(pane, len(values))
	for i, field := range paneFields {
		p[field] = values[i]
	}
	return p, nil
}

// number returns a field's value, or zero if it has none.
func (p pane) number(field string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(p[field], "%"))
	return n
}

// unreaped reports whether the pane is dead, with no word yet of how.
func (p pane) unreaped() bool {
	return p["pane_dead"] == "1" && p["pane_dead_status"]+p["pane_dead_signal"] == ""
}

// An address is a pane's number with its server's process id and start time, since a restarted server uses the numbers again.
type address struct {
	server     server
	pid, start int64
	pane       int
}

func (p pane) address(s server) address {
	return address{s, int64(p.number("pid")), int64(p.number("start_time")), p.number("pane_id")}
}

var idPattern = regexp.MustCompile(`^` + Name + `-([a-z])([0-9a-z]{1,8})-([0-9a-z]{1,8})-(\d{1,9})$`)

func (a address) id() string {
	return fmt.Sprintf("%s-%s%s-%s-%d", Name, a.server.letter, strconv.FormatInt(a.pid, 36), strconv.FormatInt(a.start, 36), a.pane)
}

// parseID returns an address whose server has only its letter.
func parseID(id string) (address, error) {
	m := idPattern.FindStringSubmatch(id)
	if m == nil {
		return address{}, terminal.ErrGone
	}
	a := address{server: server{letter: m[1]}}
	a.pid, _ = strconv.ParseInt(m[2], 36, 64) // the pattern admits only numbers
	a.start, _ = strconv.ParseInt(m[3], 36, 64)
	a.pane, _ = strconv.Atoi(m[4])
	if a.id() != id {
		return address{}, terminal.ErrGone
	}
	return a, nil
}

// ofServer returns the address without its pane.
func (a address) ofServer() address { return address{a.server, a.pid, a.start, 0} }

func (a address) target() string { return "%" + strconv.Itoa(a.pane) }

// The words with which [address.require] refuses.
const (
	refusedGone      = "termpilot-gone"
	refusedScrolling = "termpilot-scrolling"
	refusedPiped     = "termpilot-piped"
)

// A refusal is the error of a client that has stopped at a command from [address.require].
type refusal string

func (r refusal) Error() string { return "tmux refused: " + string(r) }

// require returns a command that stops its client, with a [refusal], unless a format is true of the pane. It does so by asking
// for an option that does not exist. if-shell would be plainer, but the server never frees the commands that it is given.
func (a address) require(format, otherwise string) command {
	return command{"show-options", "-p", "-t", a.target(), "#{?" + format + ",window-style," + otherwise + "}"}
}

// isThere returns a format that is true if its target is this very pane, and none of some flags is set.
func (a address) isThere(unset ...string) string {
	have, want := "#{pid}.#{start_time}.#{pane_id}", fmt.Sprintf("%d.%d.%s", a.pid, a.start, a.target())
	for _, flag := range unset {
		have, want = have+".#{"+flag+"}", want+".0"
	}
	return "#{==:" + have + "," + want + "}"
}

// sessionNames returns the names of all the sessions that hold the pane: `new -t`
// and `link-window` put it in several. tmux joins them with commas, which a name
// can also hold, so each run of neighbouring parts counts as a name too.
func (p pane) sessionNames() []string {
	const mostCommas = 8
	names := []string{p["session_name"]}
	if p["session_group"] != "" {
		names = append(names, p["session_group"])
	}
	parts := strings.Split(p["window_linked_sessions_list"], ",")
	for from := range parts {
		for to := from + 1; to <= min(len(parts), from+1+mostCommas); to++ {
			if name := strings.Join(parts[from:to], ","); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (p pane) info(s server) terminal.Info {
	a := p.address(s)
	life := strings.TrimSuffix(a.id(), strconv.Itoa(a.pane))
	info := terminal.Info{
		ID: a.id(), Name: p["window_name"], TTY: p["pane_tty"], PID: p.number("pane_pid"),
		Window: life + p["session_id"], Tab: life + p["window_id"],
		InSeveralWindows: max(p.number("window_linked_sessions"), p.number("session_group_size")) > 1,
		LastActivity:     time.Unix(int64(p.number("window_activity")), 0), Immediate: true,
	}
	if !s.ours {
		info.Session, info.Aliases = p["session_name"], p.sessionNames()
	}
	if p["pane_title"] != p["host"] {
		info.Title, info.Aliases = p["pane_title"], append(info.Aliases, p["pane_title"])
	}
	if p["pane_input_off"] == "1" {
		info.NoInput = "the person has turned the pane's input off"
	}
	if p["pane_dead"] == "1" {
		info.Exited, info.TTY, info.PID = true, "", 0
		if p["pane_dead_status"] != "" {
			info.ExitCode = new(p.number("pane_dead_status"))
		} else if signal := p.number("pane_dead_signal"); signal > 0 {
			info.ExitCode = new(128 + signal)
		}
	}
	return info
}
