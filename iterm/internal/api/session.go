package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"termpilot/iterm/internal/wire"
	"termpilot/terminal"
)

// The requests that are about one session. iTerm2 takes "all" and "active" as ids too, so a
// caller must pass only ids that cannot be those.
const (
	rowsRequest      = 100
	typeRequest      = 107
	propertyRequest  = 112
	variablesRequest = 115
)

// Variables are some of a session's variables. One that is not set is zero.
type Variables struct {
	TTY       string
	PID       int
	TmuxRole  string // "gateway" or "client", under tmux -CC
	Columns   int
	Alternate bool // the alternate screen is showing
	Keypad    bool // a program has put the keypad in application mode
}

// Variables returns a session's variables.
func (c *Conn) Variables(ctx context.Context, session string) (Variables, error) {
	const sessionField, nameField, valuesField = 1, 3, 2
	names := []string{"tty", "pid", "tmuxRole", "columns", "showingAlternateScreen", "applicationKeypad"}
	request := wire.Message{}.Text(sessionField, session)
	for _, name := range names {
		request = request.Text(nameField, name)
	}
	reply, err := c.askSession(ctx, variablesRequest, request)
	if err != nil {
		return Variables{}, err
	}
	encoded := reply.Texts(valuesField)
	if len(encoded) != len(names) {
		return Variables{}, wire.ErrMalformed
	}
	values := make([]any, len(names))
	for i := range values {
		if json.Unmarshal([]byte(encoded[i]), &values[i]) != nil {
			return Variables{}, wire.ErrMalformed
		}
	}
	text := func(i int) string {
		s, _ := values[i].(string)
		return s
	}
	number := func(i int) int {
		n, _ := values[i].(float64)
		return int(n)
	}
	isSet := func(i int) bool { return values[i] == true || number(i) != 0 } // Foundation writes a flag either way
	return Variables{text(0), number(1), text(2), number(3), isSet(4), isSet(5)}, reply.Err()
}

// An Extent says which rows a session holds. Their numbers count those that have been dropped too.
type Extent struct {
	First      int64 `json:"overflow"`
	Scrollback int64 `json:"history"`
	Screen     int64 `json:"grid"`
}

// Extent returns a session's extent.
func (c *Conn) Extent(ctx context.Context, session string) (e Extent, err error) {
	const nameField, sessionField, valueField = 2, 3, 2
	const noSuchSession = 2
	reply, err := c.ask(ctx, propertyRequest, wire.Message{}.Text(nameField, "number_of_lines").Text(sessionField, session))
	switch {
	case err != nil:
		return e, err
	case reply.Int(statusField) == noSuchSession:
		return e, terminal.ErrGone
	case json.Unmarshal([]byte(reply.Text(valueField)), &e) != nil || min(e.First, e.Scrollback, e.Screen) < 0:
		return e, wire.ErrMalformed
	}
	return e, nil
}

// A Row is one row of the screen or the scrollback.
type Row struct {
	Text    string
	Wrapped bool // its line goes on in the next

	encoded wire.Reader
}

// A Cursor is where a session's cursor is. Its row is counted as those of an [Extent] are.
type Cursor struct{ Row, Column int64 }

// The fields that lead from a range of rows to the number of its first or last.
const rangeField, startField, endField, xField, yField = 1, 1, 2, 1, 2

// LastRows returns a session's last n rows, or as many as it has, and the number of the first. A browser has none.
func (c *Conn) LastRows(ctx context.Context, session string, n int64) (rows []Row, start int64, cursor Cursor, err error) {
	const lastField, cursorField, givenField = 2, 4, 6
	rows, reply, err := c.rows(ctx, session, wire.Message{}.Int(lastField, n))
	start = reply.Nested(givenField).Nested(rangeField).Nested(startField).Int(yField)
	cursor = Cursor{Row: reply.Nested(cursorField).Int(yField), Column: reply.Nested(cursorField).Int(xField)}
	return rows, start, cursor, cmp.Or(err, reply.Err())
}

// Rows returns the rows [from, to). It leaves out the first of them if they have been dropped.
func (c *Conn) Rows(ctx context.Context, session string, from, to int64) ([]Row, error) {
	const windowField = 3
	startOf := func(row int64) wire.Message { return wire.Message{}.Int(xField, 0).Int(yField, row) }
	bounds := wire.Message{}.Nest(startField, startOf(from)).Nest(endField, startOf(to))
	rows, _, err := c.rows(ctx, session, wire.Message{}.Nest(windowField, wire.Message{}.Nest(rangeField, bounds)))
	return rows, err
}

func (c *Conn) rows(ctx context.Context, session string, which wire.Message) (rows []Row, reply wire.Reader, err error) {
	const sessionField, whichField, rowsField = 1, 2, 3
	const textField, endingField, wrapped = 1, 3, 2
	if reply, err = c.askSession(ctx, rowsRequest, wire.Message{}.Text(sessionField, session).Nest(whichField, which)); err != nil {
		return nil, reply, err
	}
	for _, row := range reply.Each(rowsField) {
		// A cell that was never written comes as NUL.
		text := strings.ReplaceAll(strings.ToValidUTF8(row.Text(textField), "\uFFFD"), "\x00", " ")
		rows = append(rows, Row{text, row.Int(endingField) == wrapped, row})
	}
	return rows, reply, reply.Err()
}

// ErrEnded means that a session takes no input, because it has closed or its shell has ended.
var ErrEnded = errors.New("the session's shell has ended")

// Type types text into one session, whether or not Broadcast Input is on.
func (c *Conn) Type(ctx context.Context, session, text string) error {
	const sessionField, textField, noBroadcastField = 1, 2, 3
	_, err := c.askSession(ctx, typeRequest, wire.Message{}.Text(sessionField, session).Text(textField, text).Bool(noBroadcastField, true))
	if errors.Is(err, terminal.ErrGone) {
		return terminal.Unsent(ErrEnded)
	}
	return err
}
