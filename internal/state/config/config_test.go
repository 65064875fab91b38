package config

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoad(t *testing.T) {
	for _, text := range []string{`access = "read"`, "\uFEFF# mine\r\naccess = 'Read'\r\n", "\xff\xfe" +
		strings.Join(strings.Split(`access="read"`, ""), "\x00") + "\x00"} {
		if s, err := Load(saved(t, text)); err != nil || s.Access != Read || !s.Redact || s.MaxWaitSeconds != 50 {
			t.Errorf("%q gives %+v, %v", text, s, err)
		}
	}
	for text, want := range map[string]string{
		"\nacess = 'read'":             `line 2: unknown key "acess"`,
		"# a\n\naccess = 'reed'":       `line 3: unknown access mode "reed"`,
		"\nshow = 'mine'":              `line 2: show must be "all" or "shared"`,
		"access = read":                "line 1",
		"redact = true\nhide = 'prod'": "line 2",
		"max_wait_seconds = nan":       "line 1: max_wait_seconds",
		"[termpilot]\naccess = 'off'":  "unknown key",
		"access='off'\naccess='full'":  "access",
	} {
		if s, err := Load(saved(t, text)); err == nil || !strings.Contains(err.Error(), want) || s.Access != Off {
			t.Errorf("%q gives %+v, %v; want %q", text, s, err, want)
		}
	}
	if s, err := Load(saved(t, "show = ' Shared'")); err != nil || !s.OnlyShared {
		t.Errorf("show gives %+v, %v", s, err)
	}
	if s, err := Load(t.TempDir()); err == nil || s.Access != Off {
		t.Errorf("an unreadable file gives %+v, %v", s, err)
	}
}

func TestSetAccess(t *testing.T) {
	for before, want := range map[string]string{
		"": "access = \"own\"\n",
		"# access = \"off\"\r\naccess = 'raed' # why\r\nhide = []\r\n": "# access = \"off\"\r\naccess = \"own\" # why\r\nhide = []\r\n",
		"redact = false # mine": "redact = false # mine\naccess = \"own\"\n",
		"broken = = 1":          "broken = = 1",
	} {
		target := saved(t, before)
		link, mode := target, os.FileMode(0o666) // Windows has no modes, and few users may make a link there
		if runtime.GOOS != "windows" {
			link, mode = filepath.Join(t.TempDir(), "link.toml"), 0o640
			if err := os.Symlink(target, link); err != nil {
				t.Fatal(err)
			}
		}
		err := SetAccess(link, Own)
		got, _ := os.ReadFile(target)
		info, _ := os.Stat(target)
		if string(got) != want || (err != nil) != (before == want) || info.Mode().Perm() != mode {
			t.Errorf("%q became %q, mode %v, %v", before, got, info.Mode(), err)
		}
	}
}
