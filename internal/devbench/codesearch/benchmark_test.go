package codesearch_test

import (
	"context"
	"strings"
	"testing"

	"spoor/internal/devbench/codesearch"
)

// BenchmarkRun searches 5 MB from memory on one core.
func BenchmarkRun(b *testing.B) {
	const chunks = 100
	source := shop()["cart/cart.go"]
	chunk := codesearch.Chunk{Path: "cart/cart.go", FirstLine: 1, Text: []byte(strings.Repeat(source, 50_000/len(source)))}
	walk := func(ctx context.Context, visit func(codesearch.Chunk)) error {
		for range chunks {
			visit(chunk)
		}
		return ctx.Err()
	}
	for name, q := range map[string]codesearch.Query{
		"name":    {Text: "defaultPageSize"},
		"literal": {Text: "len(b.Coupon) >"},
		"regex":   {Text: `func \w+Coupon\(`, Regex: true},
		"words":   {Text: "How long is a basket kept by default?"},
		"miss":    {Text: "Where is Redis configured?"},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(chunks * len(chunk.Text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := codesearch.Run(b.Context(), q, walk); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
