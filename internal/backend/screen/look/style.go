package look

// A Colour is the terminal's default, which is zero, or one from [Indexed] or [RGB].
type Colour uint32

const (
	indexed Colour = 1 << 24
	direct  Colour = 2 << 24
)

// Indexed returns one of the 256 colours of a terminal's palette.
func Indexed(n int) Colour { return indexed | Colour(uint8(n)) }

// RGB returns the colour with some amounts of red, green and blue, each up to 255.
func RGB(r, g, b int) Colour {
	return direct | Colour(uint8(r))<<16 | Colour(uint8(g))<<8 | Colour(uint8(b))
}

// Index is the inverse of [Indexed].
func (c Colour) Index() (n uint8, ok bool) { return uint8(c), c&indexed != 0 }

// RGB is the inverse of [RGB].
func (c Colour) RGB() (r, g, b uint8, ok bool) {
	return uint8(c >> 16), uint8(c >> 8), uint8(c), c&direct != 0
}

// isGrey reports whether text in the colour stands back from plain text, on a dark theme and on a light one.
func (c Colour) isGrey() bool {
	const (
		brightBlack              = 8
		darkestGrey, palestGrey  = 236, 247
		darkest, palest, maxTint = 0x30, 0xa0, 0x30
	)
	if n, ok := c.Index(); ok {
		return n == brightBlack || darkestGrey <= n && n <= palestGrey
	}
	r, g, b, ok := c.RGB()
	return ok && darkest <= min(r, g, b) && max(r, g, b) <= palest && max(r, g, b)-min(r, g, b) <= maxTint
}

// Attributes is a set of ways to draw text.
type Attributes uint16

// The attributes. The escape sequence that turns one on has the number of its bit.
const (
	Bold      Attributes = 1 << 1
	Faint     Attributes = 1 << 2
	Italic    Attributes = 1 << 3
	Underline Attributes = 1 << 4
	Blink     Attributes = 1 << 5
	Inverse   Attributes = 1 << 7
	Concealed Attributes = 1 << 8
	Struck    Attributes = 1 << 9
)

// A Style is how some text is drawn. The zero Style is plain.
type Style struct {
	Foreground, Background Colour
	Attributes             Attributes
}

func (s Style) isDim() bool {
	isBrightBlack := s.Foreground == Indexed(0) && s.Attributes&Bold != 0 // as on a terminal with eight colours
	return s.Attributes&Faint != 0 || s.Foreground.isGrey() || isBrightBlack
}

// defaultInk is the colour behind plain text that is drawn inverse.
const defaultInk Colour = 3 << 24

// paper returns the colour that shows behind the text.
func (s Style) paper() Colour {
	switch {
	case s.Attributes&Inverse == 0:
		return s.Background
	case s.Foreground == 0:
		return defaultInk
	}
	return s.Foreground
}
