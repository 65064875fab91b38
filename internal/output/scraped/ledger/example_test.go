package ledger_test

import (
	"fmt"

	"termpilot/internal/output/scraped/ledger"
)

// This is the example in the package's comment.
func ExampleLedger_Align() {
	l := ledger.Record([]string{"$ make", "cc a.c", "cc b.c", "cc c.c", "50%"}, ledger.Match{First: 40}, 0, 0)
	fmt.Println(l.Align([]string{"cc b.c", "cc c.c", "done", "$"}).First)
	fmt.Println(l.Align([]string{"something", "else"}).First)
	// Output:
	// 42
	// 46
}
