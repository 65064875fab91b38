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
	all   []cluster
	cells map[extension]rune
	// wait is how many more characters to try adding before the table may be compacted again.
	wait int
}

// An extension is a character, as its cell, with one more rune.
type extension struct{ cell, r rune }

type cluster struct {
	extension
	bytes int32 // of its whole text
}

// extend returns the cell for the character in cell followed by r.
func (c *clusters) extend(cell, r rune) rune {
	e := extension{cell, r}
	if known, ok := c.cells[e]; ok {
		return known
	}
	c.wait--
	size := c.size(cell) + int32(utf8.RuneLen(r))
	if len(c.all) == maxClusters || size > maxClusterBytes {
		return cell
	}
	if c.cells == nil {
		c.cells = map[extension]rune{}
	}
	added := firstCluster + rune(len(c.all))
	c.cells[e], c.all = added, append(c.all, cluster{e, size})
	return added
}

func (c *clusters) size(cell rune) int32 {
	if cell < firstCluster {
		return int32(utf8.RuneLen(cell))
	}
	return c.all[cell-firstCluster].bytes
}

// makeRoom compacts a full table to the characters that are still in some grids, and renumbers their cells.
// The history holds text and not cells, so it needs none.
func (c *clusters) makeRoom(grids ...[]*row) {
	if len(c.all) < maxClusters || c.wait > 0 {
		return
	}
	old := c.all
	c.all = make([]cluster, 0, maxClusters)
	clear(c.cells)
	for _, grid := range grids {
		for _, r := range grid {
			for x, cell := range r.cells {
				r.cells[x] = c.carryOver(old, cell)
			}
		}
	}
	// If the grids alone nearly fill the table, it must not be compacted again for every character.
	c.wait = len(c.all) / 8
}

// carryOver returns the new cell for one of the old table's.
func (c *clusters) carryOver(old []cluster, cell rune) rune {
	if cell < firstCluster {
		return cell
	}
	e := old[cell-firstCluster]
	return c.extend(c.carryOver(old, e.cell), e.r)
}

func (c *clusters) appendText(text []byte, cells []rune) []byte {
	for _, cell := range cells {
		switch {
		case cell == wideTail:
		case cell < utf8.RuneSelf:
			text = append(text, byte(cell))
		default:
			text = c.appendCell(text, cell)
		}
	}
	return text
}

func (c *clusters) appendCell(text []byte, cell rune) []byte {
	if cell < firstCluster {
		return utf8.AppendRune(text, cell)
	}
	e := c.all[cell-firstCluster]
	return utf8.AppendRune(c.appendCell(text, e.cell), e.r)
}
