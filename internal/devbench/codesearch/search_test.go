package codesearch_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"spoor/internal/devbench/codesearch"
)

// project maps paths to text. It is walked in map order, which no result may depend on.
type project map[string]string

func (p project) Walk(ctx context.Context, visit func(codesearch.Chunk)) error {
	return p.Read(ctx, slices.Collect(maps.Keys(p)), visit)
}

func (p project) Read(ctx context.Context, paths []string, visit func(codesearch.Chunk)) error {
	var visits sync.WaitGroup
	for _, path := range paths {
		visits.Go(func() { visit(p.chunk(path)) })
	}
	visits.Wait()
	return ctx.Err()
}

func (p project) Index(ctx context.Context) (documents []*codesearch.Document, _ error) {
	var indexer codesearch.Indexer
	defer indexer.Close()
	for path := range p {
		indexer.Add(p.chunk(path))
		documents = append(documents, indexer.Finish())
	}
	return documents, ctx.Err()
}

func (p project) chunk(path string) codesearch.Chunk {
	return codesearch.Chunk{Path: path, FirstLine: 1, Text: []byte(p[path])}
}

func text(hit codesearch.Hit) (rows string) {
	for _, row := range hit.Rows {
		rows += fmt.Sprintf("%s:%d: %s\n", hit.Path, row.Number, row.Text)
	}
	return rows
}

func (p project) search(t *testing.T, q codesearch.Query) codesearch.Result {
	t.Helper()
	result, err := codesearch.Run(t.Context(), q, p)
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
		"index.js":    "export { printLabel } from './options'\nmodule.exports.printLabel = printLabel\n",
		"index.d.ts":  "export function printLabel(label: string): string\n",
		"van.py":      "from scale import scale_weigh\n\ndef weigh(letter):\n    log.warning('parcel %d is too heavy for the %s van', letter.id, side)\n    return scale_weigh(letter)\n",
		"scale.h":     "int scale_weigh(int grams);\n#define SCALE_MAX_GRAMS 5000\n",
		"scale.c":     "int scale_weigh(int grams) {\n\treturn grams;\n}\n",
		"yard.py":     "import defaults\n\ndef wait_at_depot(truck):\n    \"\"\"Let a truck wait at the depot.\"\"\"\n    depot.wait(truck)\n",
		"defaults.py": "import os\n\nDEBUG = os.getenv('DEBUG')\n\n# A truck will wait for so many minutes.\nPATIENCE = 15\n",
		"route.py":    "def plan(wait_at_depot):\n    return wait_at_depot\n\ndef drive(truck):\n    wait_at_depot(truck)\n",
		"app.yaml":    "server:\n  port: 8080\nmetrics:\n  port: 9102\n",
		"tool.toml":   "[linter]\nindent = 2\n[printer]\nindent = 4\n",
	}
}

func TestTheFirstHitShowsTheAnswer(t *testing.T) {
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
		{"an amount is in a value, and not in the code that has more of the words", "How long does a truck wait?", "PATIENCE = 15"},
		{"a place is in that code", "Where does a truck wait?", "def wait_at_depot"},
		{"a constant by its shortened words", "How long may the maximum coupon be?", "maxCouponLength"},
		{"words run together", "What are the max headers?", "MAXHEADERS"},
		{"a macro", "maximum grams", "#define SCALE_MAX_GRAMS"},
		{"a function by its comment", "Which function adds up prices?", ") Total() int"},
		{"a function by its docstring", "Which method seals the envelope?", "def dispatch"},
		{"a function by its doer", "Where is the coupon parser?", "func parseCoupon"},
		{"an arrow function", "Which function prints a label and returns it?", "const printLabel"},
		{"a field", "Which field turns off the tax?", "SkipTax bool"},
		{"an unusual word beside enough others", "Which function dutifully adds up prices of goods in a jiffy?", ") Total() int"},
		{"a quoted message, whole before longer", `Where is the error with the text "cart: basket is empty" declared?`, "ErrEmpty  "},
		{"a pasted message with its values", "What does 'parcel 17 is too heavy for the north van' mean?", "is too heavy for"},
		{"callers, each under its function", "Who calls scale_weigh?", "def weigh(letter):\nvan.py:5:     return scale_weigh("},
		{"a call before a parameter of that name", "Who calls wait_at_depot?", "    wait_at_depot(truck)"},
		{"a definition before its re-export and its stub", "printLabel", "const printLabel"},
		{"a name that the question spells", "Is the basket kept after parseCoupon has seen its coupon?", "func parseCoupon"},
		{"a bare message", "letter has no stamp", "raise ValueError"},
		{"a nested key", "Which port do metrics use?", "port: 9102"},
		{"a key in a section", "printer indent", "indent = 4"},
		{"the default of an option", "What is the default label height?", "default: 29"},
		{"Chinese in a comment", "货架数量是多少？", "SHELVES"},
		{"Russian with an English word", "Какой порт у metrics?", "port: 9102"},
		{"Russian in another inflection", "Где задана скидка постоянному покупателю?", "REBATE"},
		{"an expression without the flag", `SCALE_\w+_GRAMS`, "#define SCALE_MAX_GRAMS"},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			got := shop().search(t, codesearch.Query{Text: tc.query})
			if len(got.Hits) == 0 || !strings.Contains(text(got.Hits[0]), tc.want) {
				t.Errorf("%q gave %+v, want %q first", tc.query, got, tc.want)
			}
		})
	}
}

func TestWeakHitsComeWithANoteOnWhatIsAbsent(t *testing.T) {
	for _, tc := range []struct{ behaviour, query, note string }{
		{"an absent word", "redis port", `No file that was searched has: "redis"`},
		{"an absent name beside words that match", "How long is an abandoned basket kept in Redis?", `Redis"`},
		{"a typo", "basketLifetme", "If you meant basketLifetime"},
		{"an absent name in a Russian question", "Какой порт у Redis?", `"Redis"`},
		{"another language", "支付端口是多少？", "search in English too"},
		{"a message that is nearly there", `Where is the error "the basket was empty" declared?`, "No line has the quoted text"},
	} {
		t.Run(tc.behaviour, func(t *testing.T) {
			if got := shop().search(t, codesearch.Query{Text: tc.query}); !strings.Contains(got.Note, tc.note) {
				t.Errorf("%q gave the note %q, want %q", tc.query, got.Note, tc.note)
			}
		})
	}
}

func TestOnlyAListOfUsesOrAPastedMessageIsMoreThanAGuess(t *testing.T) {
	for query, want := range map[string]string{
		"Who calls scale_weigh?": "uses", "Who calls dispatch?": "", "Which port is used?": "",
		"I get: parcel 17 is too heavy for the north van. Why?": "message", "Which parcel is too heavy for the bicycle?": "",
	} {
		if got := shop().search(t, codesearch.Query{Text: query}).Found; got != want {
			t.Errorf("%s: found %q, want %q", query, got, want)
		}
	}
}

func TestPagesOfAnExactSearchHoldEachLineOnce(t *testing.T) {
	files, seen := project{}, map[string]bool{}
	for i := range 130 {
		files[fmt.Sprintf("r%d.py", i)] = "x = 1\nroute(x)\n"
	}
	for offset := 0; offset < 130; {
		page := files.search(t, codesearch.Query{Text: "route", Offset: offset})
		if page.Matches != 130 || len(page.Hits) == 0 {
			t.Fatalf("at %d: %d hits of %d", offset, len(page.Hits), page.Matches)
		}
		for _, hit := range page.Hits {
			seen[hit.Path], offset = true, offset+1
		}
	}
	if len(seen) != 130 {
		t.Errorf("saw %d files", len(seen))
	}
}

func TestASymbolRunsFromItsCommentToTheEndOfItsBody(t *testing.T) {
	files := shop()
	files["a.rb"] = "class Till\n  # Opens it.\n  def open\n    ring\n  end\n\n  def shut\n  end\nend\nclass Door\n  def open\n  end\nend\n"
	files["a.md"] = "# Shop\n## Hours\n```\n# no heading\n```\n### Sundays\nShut.\n## Prices\n"
	files["b.py"] = "@cached\ndef total(\n    a,\n):\n    return a\n\n\n# Next.\ndef other():\n    pass\n"
	for _, tc := range []struct {
		path, name  string
		first, last int
	}{
		{"cart/cart.go", "Total", 22, 28}, {"cart/cart.go", "Basket.Total", 22, 28}, {"cart/cart.go", "basketlifetime", 3, 4},
		{"cart/cart.go", "maxCouponLength", 8, 8}, {"mail.py", "Courier.dispatch", 7, 9}, {"mail.py", "Courier", 3, 9},
		{"a.rb", "Till#open", 2, 5}, {"a.rb", "Door.open", 11, 12}, {"a.md", "Hours", 2, 7}, {"b.py", "total()", 1, 5},
		{"options.js", "printLabel", 9, 11}, {"app.yaml", "metrics", 3, 4},
	} {
		found := codesearch.Named(codesearch.Symbols(files.chunk(tc.path)), tc.name)
		if len(found) != 1 || found[0].First != tc.first || found[0].Last != tc.last {
			t.Errorf("%s in %s: got %+v, want %d-%d", tc.name, tc.path, found, tc.first, tc.last)
		}
	}
}

func TestAValueThatBeginsOnTheNextLineComesWithItsDeclaration(t *testing.T) {
	hit := project{"a.py": "# Said at the door.\nGREETING = (\n    'Good day'\n)\n"}.search(t, codesearch.Query{Text: "GREETING"}).Hits[0]
	if len(hit.Rows) != 2 || hit.Rows[0].Number != 2 || hit.Rows[1].Number != 3 {
		t.Errorf("got %+v, want line 2, then line 3", hit)
	}
}

func TestAVeryLongLineIsClippedAroundTheMatch(t *testing.T) {
	padding := strings.Repeat("я ", 5000)
	hit := project{"a.js": padding + "needle" + padding}.search(t, codesearch.Query{Text: "needle"}).Hits[0].Rows[0]
	if !hit.Clipped || len(hit.Text) > 400 || !strings.HasPrefix(hit.Text[hit.Column:], "needle") {
		t.Errorf("got %+v", hit)
	}
}

func TestBadQueriesAreRefusedWithTheCause(t *testing.T) {
	for cause, q := range map[string]codesearch.Query{
		"empty":           {Text: " \n"},
		"over 2000 bytes": {Text: strings.Repeat("a", 2001)},
		"offset must be":  {Text: "a", Offset: -1},
		"is invalid":      {Text: "a[(", Regex: true},
	} {
		if _, err := codesearch.Run(t.Context(), q, shop()); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("error = %v, want %q", err, cause)
		}
	}
}

func TestAFailedWalkIsAnErrorAndNotAMiss(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, q := range []codesearch.Query{{Text: "name"}, {Text: "some words"}, {Text: "a := b"}, {Text: "a.*b", Regex: true}} {
		if _, err := codesearch.Run(ctx, q, shop()); !errors.Is(err, context.Canceled) {
			t.Errorf("%+v: error = %v", q, err)
		}
	}
}
