package home

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"termpilot/internal/testkit/rig"
)

func TestDirectoryThatIsOpenToOthersIsRefused(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state", "journals")
	rig.Must(t, MakePrivate(dir))
	rig.Must(t, CheckPrivate(filepath.Dir(dir)))

	everyone, err := windows.SecurityDescriptorFromString("D:(A;OICI;FA;;;WD)")
	rig.Must(t, err)
	list, _, err := everyone.DACL()
	rig.Must(t, err)
	rig.Must(t, windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil))
	if err := MakePrivate(dir); err == nil || !strings.Contains(err.Error(), "open to other users") {
		t.Errorf("got %v", err)
	}
}
