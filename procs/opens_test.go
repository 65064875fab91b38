package procs

import (
	"strings"
	"testing"
)

func TestMayStartShell(t *testing.T) {
	for line, want := range map[string]bool{
		"bash": true, "ssh box": true, "ssh -p 22 -i key box": true, "ssh box -p22": true, "ssh -t box tmux": true, "sudo -i": true,
		"sudo -iu pg":     true,
		"sudo -u pg bash": true, "sudo su -": true, "docker exec -it db sh": true, "su": true,
		"bash build.sh": false, "ssh box make": false, "ssh -otest=1 box make": false, "sudo sleep 20": false, "sudo -u git make -s": false,
		"sudo -v": false, "su -c id": false, "docker ps": false, "make": false,
	} {
		if MayStartShell(strings.Fields(line)) != want {
			t.Errorf("%s: want %t", line, want)
		}
	}
}
