package procs

import (
	"strings"
	"testing"
)

func TestMayStartShell(t *testing.T) {
	for line, want := range map[string]bool{
		"bash": true, "ssh far": true, "ssh -p 22 -i key far": true, "ssh far -p22": true, "ssh -t far tmux": true, "sudo -i": true, "sudo -iu pg": true,
		"sudo -u pg bash": true, "sudo su -": true, "docker exec -it db sh": true, "su": true,
		"bash build.sh": false, "ssh far make": false, "ssh -otest=1 far make": false, "sudo sleep 20": false, "sudo -u git make -s": false,
		"sudo -v": false, "su -c id": false, "docker ps": false, "make": false,
	} {
		if MayStartShell(strings.Fields(line)) != want {
			t.Errorf("%s: want %t", line, want)
		}
	}
}
