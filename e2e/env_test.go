//go:build unix

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// envAtCommandLine returns a terminal's env, as a process other than the server lists it.
func (t *term) envAtCommandLine() map[string]string {
	var listing control.Listing
	rig.Must(t.T, json.Unmarshal([]byte(t.Exec(t.Binary, "list", "--json")), &listing))
	return listing.Terminals[slices.IndexFunc(listing.Terminals, func(listed control.Terminal) bool { return listed.ID == t.id })].Env
}

// checkEnvIsNotStored opens a terminal with a secret in variables of several kinds.
func (d *desk) checkEnvIsNotStored() {
	secret := `it's "$x":` + rand.Text()
	a := d.open(args{"env": args{"GIVEN": secret, "GIVEN_PATH": secret, "ENV": secret, "ON": "1"}})
	equal(d.T, "files with the secret", d.holders(secret), "")
	a.runs("sh -c 'printenv GIVEN; printenv GIVEN_PATH; printenv ENV; env | grep -c ^__pilot_[eb]'", strings.Repeat(secret+"\n", 3)+"0", 1)
	equal(d.T, "files with the secret, after a command", d.holders(secret), "")
	equal(d.T, "what the server lists", a.describe().Env["GIVEN"], secret)

	if d.backend == "iterm" || runtime.GOOS != "linux" {
		secret = "[not stored]"
	}
	env := a.envAtCommandLine()
	equal(d.T, "what another process lists", fmt.Sprintln(env["GIVEN"], env["ON"]), secret+" 1\n")
}

func TestEnvIsNotStored(t *testing.T) {
	onEach(t, slices.Concat(everyShell, otherDialects), func(d *desk) {
		line := map[string]string{"fish": "set -gx GIVEN theirs", "pwsh": "$env:GIVEN = 'theirs'", "nu": "$env.GIVEN = 'theirs'"}[d.shell]
		if line == "" {
			line = "GIVEN=theirs"
		}
		if d.shell != "dash" { // whose rc file is the one that ENV names
			d.addToRC(line)
		}
		d.checkEnvIsNotStored()
	})
}

func TestEnvIsNotStoredWhileRCFilesAsk(t *testing.T) {
	inEach(t, "pty", mainShells, func(d *desk) {
		d.addToRC("printf 'Update? [y/n] '; read -r answer; GIVEN=theirs")
		secret := rand.Text()
		a := d.open(args{"env": args{"GIVEN": secret}})
		equal(d.T, "files with the secret", d.holders(secret), "")
		a.enters("n")
		a.runs("printenv GIVEN", secret, 0)
	})
}

func TestEnvOfAnEarlierReleaseIsTakenOut(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a, secret := d.open(args{"name": "old"}), rand.Text()
	path := d.State + "/terminals/" + a.id + ".json"
	var record struct{ Journal string }
	rig.Must(t, json.Unmarshal([]byte(d.Read(path)), &record))
	d.Write(path, strings.Replace(d.Read(path), "{", `{"env":{"GIVEN":"`+secret+`"},`, 1))
	d.Write(d.State+"/journals/"+record.Journal+"/hook", "GIVEN="+secret)

	got := a.describe()
	equal(t, "its description", fmt.Sprintln(got.Name, got.Owned, got.Env["GIVEN"]), "old true "+secret+"\n")
	equal(t, "files with the secret", d.holders(secret), "")
	a.runs("echo on", "on", 0)
}
