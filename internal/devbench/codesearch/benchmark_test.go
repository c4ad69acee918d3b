package codesearch_test

import (
	"fmt"
	"strings"
	"testing"

	"spoor/internal/devbench/codesearch"
)

// BenchmarkRun searches 5 MB from memory. A search by words indexes them each time.
func BenchmarkRun(b *testing.B) {
	const size = 5_000_000
	source, files := shop()["cart/cart.go"], project{}
	for i := range 100 {
		files[fmt.Sprintf("cart/cart%d.go", i)] = strings.Repeat(source, size/100/len(source))
	}
	for name, q := range map[string]codesearch.Query{
		"name":    {Text: "defaultPageSize"},
		"literal": {Text: "len(b.Coupon) >"},
		"regex":   {Text: `func \w+Coupon\(`, Regex: true},
		"words":   {Text: "How long is a basket kept by default?"},
		"miss":    {Text: "Where is Redis configured?"},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := codesearch.Run(b.Context(), q, files); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
