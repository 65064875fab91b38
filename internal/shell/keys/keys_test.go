package keys

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEncode(t *testing.T) {
	for name, want := range map[string]string{
		"Enter": "\r", "ENTER": "\r", "C-c": "\x03", "Ctrl+C": "\x03", "^D": "\x04", "C-]": "\x1d", "M-b": "\x1bb", "C-M-a": "\x1b\x01",
		"Up": "\x1b[A", "C-Left": "\x1b[1;5D", "F1": "\x1bOP", "F5": "\x1b[15~", "S-Tab": "\x1b[Z", "q": "q", "-": "-", "M--": "\x1b-",
		"好": "好",
		"":  "", "Entr": "", "C-": "", "C-@": "", "C-Space": "", "F13": "", "C-好": "",
	} {
		if got, err := Encode(name, false); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", name, got, err, want)
		}
	}
	if got, _ := Encode("Up", true); got != "\x1bOA" {
		t.Errorf("Up in application mode is %q", got)
	}
}

func FuzzEncode(f *testing.F) {
	f.Add("C-M-x")
	f.Fuzz(func(t *testing.T, name string) {
		if key, err := Encode(name, false); (err == nil) == (key == "") || strings.Contains(key, "\x00") || !utf8.ValidString(key) {
			t.Errorf("%q gives %q, %v", name, key, err)
		}
	})
}
