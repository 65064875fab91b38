package screen

import "unicode/utf8"

// Past these bounds, combining characters are dropped.
const (
	maxClusters     = 1 << 15
	maxClusterBytes = 64
)

// clusters interns the characters that are made of several runes, which lets a
// cell stay four bytes wide.
type clusters struct {
	text  []string
	cells map[string]rune
}

// extend returns the cell for the character in cell followed by r.
func (c *clusters) extend(cell, r rune) rune {
	text := string(utf8.AppendRune(c.appendText(nil, []rune{cell}), r))
	if known, ok := c.cells[text]; ok {
		return known
	}
	if len(c.text) == maxClusters || len(text) > maxClusterBytes {
		return cell
	}
	if c.cells == nil {
		c.cells = map[string]rune{}
	}
	c.cells[text] = firstCluster + rune(len(c.text))
	c.text = append(c.text, text)
	return c.cells[text]
}

func (c *clusters) appendText(text []byte, cells []rune) []byte {
	for _, cell := range cells {
		switch {
		case cell == wideTail:
		case cell < utf8.RuneSelf:
			text = append(text, byte(cell))
		case cell < firstCluster:
			text = utf8.AppendRune(text, cell)
		default:
			text = append(text, c.text[cell-firstCluster]...)
		}
	}
	return text
}
