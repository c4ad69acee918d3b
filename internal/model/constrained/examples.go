package constrained

import (
	"encoding/json"
	"slices"

	"spoor/internal/model"
)

// The endings of the file tools' names, whichever server has them.
const (
	searchTool = "__search_code"
	listTool   = "__list_files"
	readTool   = "__read_file"
)

const (
	currencyQuestion = "Which currency are invoices in by default?"
	currencyAnswer   = `"quote":"DEFAULT_CURRENCY = \"NOK\"","answer":"The default currency is NOK."}`
)

// examples show the steps on a made-up project. A small model follows them far better than it follows a description.
func examples(tools []model.Tool) []model.Message {
	search, list, read := named(tools, searchTool), named(tools, listTool), named(tools, readTool)
	searching := func(question, result, answer string) []model.Message {
		return example(question, answer, use(search, `{"query":`+quoted(question)+`}`, result))
	}
	switch {
	case search != "":
		return slices.Concat(
			searching(currencyQuestion, "billing/money.rb:41: DEFAULT_CURRENCY = \"NOK\"\nbilling/tax.rb:7: def currency_of(invoice)",
				`{"file":"billing/money.rb","line":41,`+currencyAnswer),
			searching("Where is the fax number stored?", `"fax" does not occur in this project.`, `{"answer":"NOT FOUND"}`),
			searching("Which function rounds a price?",
				"shop/cart.c:218: int round_price(int cents) {\nshop/cart.c:90: int cart_price(cart *c) {\nshop/sale.c:12: price = round(cut);",
				`{"file":"shop/cart.c","line":218,"quote":"int round_price(int cents) {","answer":"The function round_price rounds a price."}`))
	case list != "" && read != "":
		return example(currencyQuestion, `{"file":"billing/money.rb","line":2,`+currencyAnswer,
			use(list, `{}`, "README.md\nbilling/money.rb\nshop/cart.c"),
			use(read, `{"path":"billing/money.rb"}`, "billing/money.rb (lines 1-3 of 3)\n1: ROUNDING = 2\n2: DEFAULT_CURRENCY = \"NOK\"\n3: VAT = 25"))
	}
	return nil
}

func example(question, answer string, uses ...[]model.Message) []model.Message {
	return slices.Concat([]model.Message{{Role: model.User, Text: question}}, slices.Concat(uses...), []model.Message{{Role: model.Assistant, Raw: answer}})
}

func use(tool, args, result string) []model.Message {
	return []model.Message{
		{Role: model.Assistant, Calls: []model.Call{{Name: tool, Args: json.RawMessage(args)}}},
		{Role: model.ToolResult, Text: result},
	}
}
