package policy

import "testing"

func TestHidesOnADrive(t *testing.T) {
	t.Setenv("USERPROFILE", `C:\Users\ada`)
	const dir, shared = `C:\Users\ada\secret\src`, `\\?\UNC\files\team\plans`
	for _, c := range []struct {
		rule, dir string
		want      bool
	}{
		{`C:\Users\ada\secret`, dir, true},
		{`c:/users/ada/SECRET/`, dir, true},
		{`C:\Users\ada\secret\src\*`, dir, true},
		{`~\secret`, dir, true},
		{`~/secret`, dir, true},
		{`*\secret`, dir, true},
		{`C:\`, dir, true},
		{`C:\`, `C:\`, true},
		{`*\team`, shared, true},
		{`D:\`, dir, false},
		{`C:\Users\ada\sec`, dir, false},
		{`Q:\no\such\drive`, `C:\`, false},
		{`prod*`, shared, false},
	} {
		if matches(c.rule, nil, c.dir) != c.want {
			t.Errorf("%s in %s: want %v", c.rule, c.dir, c.want)
		}
	}
}
