package control

import "testing"

func FuzzCursor(f *testing.F) {
	v := &view{id: "pty-a"}
	f.Add(v.cursorAt(12, "$ "))
	f.Add("-1.-1.0.0")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseCursor(text, v.id)
		if _, other := parseCursor(text, "pty-b"); err == nil && (c.line < 0 || c.column < 0 || other == nil) {
			t.Errorf("%q gives %+v", text, c)
		}
	})
}
