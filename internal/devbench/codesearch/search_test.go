package codesearch_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"spoor/internal/devbench/codesearch"
)

// project maps paths to text. It is walked in map order, which no result may depend on.
type project map[string]string

func (p project) walk(_ context.Context, visit func(codesearch.Chunk)) error {
	for path, text := range p {
		visit(codesearch.Chunk{Path: path, FirstLine: 1, Text: []byte(text)})
	}
	return nil
}

func (p project) search(t *testing.T, q codesearch.Query) codesearch.Result {
	t.Helper()
	result, err := codesearch.Run(t.Context(), q, p.walk)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func shop() project {
	return project{
		"cart/cart.go": `package cart

// basketLifetime is the time for which an abandoned basket is kept.
const basketLifetime = 48 * time.Hour

const (
	defaultPageSize = 20
	maxCouponLength = 12
)

var (
	ErrEmptyAfterSale = errors.New("cart: basket is empty after the sale")
	ErrEmpty          = errors.New("cart: basket is empty")
)

type Basket struct {
	// SkipTax leaves the tax out of the total.
	SkipTax bool
	Coupon  string
}

// Total adds up the prices of the goods.
func (b *Basket) Total() int {
	if len(b.Coupon) > maxCouponLength {
		panic("over the maximum coupon length")
	}
	return 0
}

// A Kafka topic might suit this one day.

func parseCoupon(text string) string { return text }
`,
		"cart/cart_test.go":   "package cart\n\nconst defaultPageSize = 2\n",
		"vendor/pager/lib.go": "package pager\n\nconst defaultPageSize = 99\n",
		"README.md":           "The default page size is `defaultPageSize`.\n",
		"mail.py": `MAXHEADERS = 100

class Courier:
    def __init__(self):
        self.max_retries = 3

    def dispatch(self, letter):
        """Seal the envelope and post it."""
        raise ValueError("letter has no stamp")

# 仓库的货架数量
SHELVES = 40
# Скидка для постоянных покупателей
REBATE = 5
`,
		"options.js": `const options = {
  'label-width': define({
    default: 62,
  }),
  'label-height': define({
    default: 29,
  }),
}
const printLabel = (label) => {
  return label
}
`,
		"scale.h":   "int scale_weigh(int grams);\n#define SCALE_MAX_GRAMS 5000\n",
		"scale.c":   "int scale_weigh(int grams) {\n\treturn grams;\n}\n",
		"app.yaml":  "server:\n  port: 8080\nmetrics:\n  port: 9102\n",
		"tool.toml": "[linter]\nindent = 2\n[printer]\nindent = 4\n",
	}
}

func TestFirstHitIsTheDefiningLine(t *testing.T) {
	for _, tc := range []struct{ behaviour, query, want string }{
		{"source before tests, vendored code and documents", "defaultPageSize", "defaultPageSize = 20"},
		{"a name in another style", "default_page_size", "defaultPageSize = 20"},
		{"a guessed name", "defaultBasketLifetime", "const basketLifetime"},
		{"a name after its keyword", "func Total", ") Total() int"},
		{"a body before its prototype", "scale_weigh", "(int grams) {"},
		{"a whole question", "What is the default page size?", "defaultPageSize = 20"},
		{"orders after a question are ignored", "What is the page size? Cite Markdown links.", "defaultPageSize = 20"},
		{"how long asks for a duration", "How long is a basket kept?", "const basketLifetime"},
		{"how many asks for a number", "How many times does the courier retry?", "max_retries = 3"},
		{"a constant before a message with its words", "maximum coupon length", "maxCouponLength = 12"},
		{"words run together", "How many headers are allowed?", "MAXHEADERS"},
		{"a macro", "maximum grams", "#define SCALE_MAX_GRAMS"},
		{"a function by its comment", "Which function adds up prices?", ") Total() int"},
		{"a function by its docstring", "Which method seals the envelope?", "def dispatch"},
		{"a function by a synonym", "Which function decodes a coupon?", "func parseCoupon"},
		{"an arrow function", "Which function prints a label?", "const printLabel"},
		{"a field", "Which field turns off the tax?", "SkipTax bool"},
		{"an unusual word beside enough others", "Which function dutifully adds up prices of goods in a jiffy?", ") Total() int"},
		{"a quoted message, whole before longer", `Where is the error with the text "cart: basket is empty" declared?`, "ErrEmpty  "},
		{"a bare message", "letter has no stamp", "raise ValueError"},
		{"a nested key", "Which port do metrics use?", "port: 9102"},
		{"a key in a section", "printer indent", "indent = 4"},
		{"the default of an option", "What is the default label height?", "default: 29"},
		{"Chinese by glossary", "最多重试多少次？", "max_retries = 3"},
		{"Chinese in a comment", "货架数量是多少？", "SHELVES"},
		{"Russian with an English word", "Какой порт у metrics?", "port: 9102"},
		{"Russian in another inflection", "Где задана скидка постоянному покупателю?", "REBATE"},
		{"an expression without the flag", `SCALE_\w+_GRAMS`, "#define SCALE_MAX_GRAMS"},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			got := shop().search(t, codesearch.Query{Text: tc.query})
			if len(got.Hits) == 0 || !strings.Contains(got.Hits[0].Text, tc.want) {
				t.Errorf("%q gave %+v, want %q first", tc.query, got, tc.want)
			}
		})
	}
}

func TestAbsentThingsGiveANoteAndNoHits(t *testing.T) {
	for _, tc := range []struct{ behaviour, query, note string }{
		{"an absent word", "redis port", `"redis" does not occur`},
		{"an absent name beside words that match", "How long is an abandoned basket kept in Redis?", `"Redis" does not occur`},
		{"a passing mention", "What is the Kafka page size?", "in passing"},
		{"words that never meet", "courier coupon grams", "near the other words"},
		{"a typo", "basketLifetme", "if you meant basketLifetime"},
		{"an absent name in a Russian question", "Какой порт у Redis?", `"Redis" does not occur`},
		{"an untranslated subject", "支付端口是多少？", "English words"},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			got := shop().search(t, codesearch.Query{Text: tc.query})
			if len(got.Hits) > 0 || got.Total > 0 || !strings.Contains(got.Note, tc.note) {
				t.Errorf("%q gave %+v, want only a note with %q", tc.query, got, tc.note)
			}
		})
	}
}

func TestWeakHitsAreDropped(t *testing.T) {
	if got := shop().search(t, codesearch.Query{Text: "How long is a basket kept?"}); len(got.Hits) != 1 {
		t.Errorf("got %+v, want one hit", got.Hits)
	}
}

func TestANearMessageIsNotPassedOffAsTheQuotedOne(t *testing.T) {
	got := shop().search(t, codesearch.Query{Text: `Where is the error "the basket was empty" declared?`})
	if !strings.Contains(got.Note, "does not occur") {
		t.Errorf("note = %q", got.Note)
	}
}

func TestAValueThatBeginsOnTheNextLineComesWithItsDeclaration(t *testing.T) {
	hit := project{"a.py": "# Said at the door.\nGREETING = (\n    'Good day'\n)\n"}.search(t, codesearch.Query{Text: "GREETING"}).Hits[0]
	if hit.Number != 2 || len(hit.After) != 1 || hit.After[0].Number != 3 {
		t.Errorf("got %+v, want line 2, then line 3", hit)
	}
}

func TestTheFormOfAQuestionPicksAmongNearNames(t *testing.T) {
	kiosk := project{"k.py": `MAX_OPEN_TICKETS = 5
OPEN_TICKET_TIMEOUT = 600
PHOTO_SIZE = 4
PHOTO_SIZE_PREMIUM = 25

def gift_card(customer):
    """Return the gift card code of a customer."""

def print_gift_card(card):
    pass
`}
	for question, want := range map[string]int{
		"How many open tickets are kept?":           1,
		"How long is an open ticket kept?":          2,
		"Where is the photo size limited to 25?":    4,
		"Which function prints a gift card's code?": 9,
	} {
		if hit := kiosk.search(t, codesearch.Query{Text: question}).Hits[0]; hit.Number != want {
			t.Errorf("%s: got line %d, want %d", question, hit.Number, want)
		}
	}
}

func TestAVeryLongLineIsClippedAroundTheMatch(t *testing.T) {
	padding := strings.Repeat("я ", 5000)
	hit := project{"a.js": padding + "needle" + padding}.search(t, codesearch.Query{Text: "needle"}).Hits[0]
	if !hit.Clipped || len(hit.Text) > 400 || !strings.HasPrefix(hit.Text[hit.Column:], "needle") {
		t.Errorf("got %+v", hit)
	}
}

func TestBadQueriesAreRefusedWithTheCause(t *testing.T) {
	for cause, q := range map[string]codesearch.Query{
		"empty":           {Text: " \n"},
		"over 2000 bytes": {Text: strings.Repeat("a", 2001)},
		"is invalid":      {Text: "a[(", Regex: true},
	} {
		if _, err := codesearch.Run(t.Context(), q, shop().walk); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("error = %v, want %q", err, cause)
		}
	}
}

func TestAFailedWalkIsAnErrorAndNotAMiss(t *testing.T) {
	failing := func(context.Context, func(codesearch.Chunk)) error { return context.Canceled }
	for _, q := range []codesearch.Query{{Text: "name"}, {Text: "some words"}, {Text: "a := b"}, {Text: "a.*b", Regex: true}} {
		if _, err := codesearch.Run(t.Context(), q, failing); !errors.Is(err, context.Canceled) {
			t.Errorf("%+v: error = %v", q, err)
		}
	}
}
