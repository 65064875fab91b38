package screen

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// accented returns n characters with accents, all different, on lines of 30.
func accented(n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(string([]rune{'一' + rune(i/100), '\u0300' + rune(i%100)}))
		if i%30 == 29 {
			b.WriteString("\r\n")
		}
	}
	return b.String()
}

func TestAccentsOutlastAFlood(t *testing.T) {
	// A row that has been drawn over is read from its cells. The first stays on the main grid throughout.
	s := play("x\ro\u0308\u0304\r\n\x1b[?1049h", accented(3*maxClusters), "\x1b[?1049l", "x\re\u0301")
	if got := s.Text(everything).Lines; !slices.Equal(got, []string{"o\u0308\u0304", "e\u0301"}) || len(s.clusters.all) > maxClusters {
		t.Errorf("got %+q, with %d clusters", got, len(s.clusters.all))
	}
}

func TestAccentsReturnAfterAScreenfulOfThem(t *testing.T) {
	s := New(80, maxClusters/20, 1<<20)
	_, _ = s.Write([]byte(accented(maxClusters+100) + "\x1b[H\x1b[2J" + strings.Repeat("x\re\u0301\r\n", maxClusters/8)))
	if lines := s.Text(everything).Lines; lines[len(lines)-1] != "e\u0301" {
		t.Errorf("got %+q", lines[len(lines)-1])
	}
}

func BenchmarkFlood(b *testing.B) {
	noise := make([]byte, 40<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for name, stream := range map[string][]byte{"random": noise, "accents": []byte(accented(10 * maxClusters))} {
		b.Run(name, func(b *testing.B) {
			s := New(200, 50, 16<<20)
			b.SetBytes(int64(len(stream)))
			for b.Loop() {
				_, _ = s.Write(stream)
			}
		})
	}
}
