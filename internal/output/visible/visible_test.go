package visible

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestWhatMisleadsIsSpeltOut(t *testing.T) {
	for text, want := range map[string]string{
		"rm \u202etxt.a\u202c \u2066\u200f\u061c": `rm \u202etxt.a\u202c \u2066\u200f\u061c`,
		"a\u200bb\u2060\ufeff\u00ad\u3164\u034f":  `a\u200bb\u2060\ufeff\u00ad\u3164\u034f`,
		"\x1b[2J\u009b\u0085\x7f\x9b\r\n":         `\x1b[2J\u009b\u0085\x7f\x9b\r\n`,
		"a\u2028b\u2029":                          `a\u2028b\u2029`,
		"s\u200du\u200cdo\ufe0f é\u200dé":         `s\u200du\u200cdo\ufe0f é\u200dé`,
		"🏴\U000e0072\U000e006d\U000e007f":         `🏴\U000e0072\U000e006d\U000e007f`,
		"❤\ufe0f\ufe01\ufe02 👩\u200d":             "❤\ufe0f" + `\ufe01\ufe02 👩\u200d`,
	} {
		if got := Line(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		`echo "a\n"`, "né e\u0301 Привет 好　한글 שלום مرحبا \ufffd", "می\u200cخواهم", "क्\u200dष", "葛\U000e0100",
		"👨\u200d👩\u200d👧 👩🏽\u200d💻 🏳\ufe0f\u200d🌈 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🇫🇷",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	} {
		if got := Line(text); got != text {
			t.Errorf("%+q became %s", text, got)
		}
	}
}

func FuzzEscape(f *testing.F) {
	f.Add("a\u202e\n\t\x7f\u009b\U000e0041👩\u200d💻")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Lines(text); strings.ContainsAny(got, "\u202e\x1b\u009b") || Lines(got) != got {
			t.Errorf("%+q became %+q", text, got)
		}
		var want, got string
		encoded, _ := json.Marshal(text)
		_ = json.Unmarshal(encoded, &want)
		if err := json.Unmarshal([]byte(JSON(string(encoded)+"\n")), &got); err != nil || got != want {
			t.Errorf("%s became %+q: %v", encoded, got, err)
		}
	})
}
