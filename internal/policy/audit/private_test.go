package audit

import "testing"

func TestOnlyTheProgramOfAPrivateCommandIsStorable(t *testing.T) {
	for command, want := range map[string]string{
		"make test": "make test", " ": " ", "  ./login me\nls": " ./login [private]", " ls": " ls [private]", " PIN=1234 ls": " [private]",
	} {
		if got := Storable(command); got != want {
			t.Errorf("%q gave %q, want %q", command, got, want)
		}
	}
}
