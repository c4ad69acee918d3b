package evidence_test

import (
	"strings"
	"testing"

	"spoor/internal/evidence"
)

func TestAChosenLineEarnsNothingWithoutTheModelsOwnValueOrName(t *testing.T) {
	const source = `class CartLifetime(Setting):
    name = "lifetime"
    default = 30

def empty_cart(cart):
    if cart.age > 900:
        notify(cart.owner, "expired")

def weigh_cart(cart):
    return cart.grams

CART_TTL = 45
RETRIES = 2
VERIFY = False
CURRENCY = "EUR"
`
	const value, call = "\ncart.py:3: ´default = 30´", "\ncart.py:7: ´notify(cart.owner, \"expired\")´"
	for _, tc := range []struct {
		question, answer string
		want             evidence.Verdict
	}{
		{"How long?", "It is kept for 30 days." + value, evidence.Verified},
		{"多久？", "保留30天。" + value, evidence.Verified},
		{"Where?", "In ´CartLifetime´." + value, evidence.Verified},
		{"Where?", "The cart_lifetime setting has it." + value, evidence.Verified},
		{"Who calls notify?", "empty_cart calls it once a cart is 900 seconds old." + call, evidence.Verified},
		{"What is it called?", "Its name is lifetime.\ncart.py:2: ´name = \"lifetime\"´", evidence.Verified},
		{"What happens?", "It will notify the owner." + call, evidence.Verified},
		{"Where is empty_cart?", "empty_cart is in cart.py." + call, evidence.Verified},

		{"Where is RETRIES?", "RETRIES is set in cart.py.\ncart.py:13: ´RETRIES = 2´", evidence.Verified},
		{"Is it checked?", "No, it is false.\ncart.py:14: ´VERIFY = False´", evidence.Verified},
		{"Is it 3?", "No, it is 2.\ncart.py:13: ´RETRIES = 2´", evidence.Verified},
		{"Which line?", "It is 30 days, on line 3 of cart.py." + value, evidence.Verified},

		{"Which line?", "It is 30 days, on line 1 of cart.py." + value, evidence.Observed},
		{"Which line?", "empty_cart does it, at cart.py:9." + call, evidence.Observed},
		{"How long?", "CART_TTL is 2.\ncart.py:13: ´RETRIES = 2´", evidence.Observed},
		{"Is it checked?", "Yes, VERIFY is True.\ncart.py:14: ´VERIFY = False´", evidence.Observed},
		{"Which money?", "The CURRENCY is USD.\ncart.py:15: ´CURRENCY = \"EUR\"´", evidence.Observed},
		{"Is it 60 days?", "Yes, CART_TTL is 60.\ncart.py:12: ´CART_TTL = 45´", evidence.Observed},
		{"What is CART_TTL?", "The code does not say what CART_TTL is.\ncart.py:12: ´CART_TTL = 45´", evidence.Observed},
		{"How long?", "By default it is kept for ever." + value, evidence.Observed},
		{"How long?", strings.TrimSpace(value), evidence.Observed},
		{"Who calls notify?", "notify is called by weigh_cart." + call, evidence.Observed},
		{"Who calls it?", "empty_cart and purge_carts do." + call, evidence.Observed},
		{"When?", "empty_cart does it after 60 seconds." + call, evidence.Observed},
		{"Where?", "At ´notify(cart.owner, cart.age)´ in empty_cart." + call, evidence.Observed},
		{"How long?", "CartLifetime keeps it for 45 days." + value, evidence.Unverified},
	} {
		in := evidence.Input{
			Question: tc.question, Answer: strings.ReplaceAll(tc.answer, "´", "`"), Basis: evidence.Chosen,
			Observations: []evidence.Observation{read("c1", "cart.py", source)},
		}
		if got := evidence.Check(in); got.Verdict != tc.want {
			t.Errorf("%s\nis %s, want %s: %v", in.Answer, got.Verdict, tc.want, got.Problems)
		}
		if in.Basis = evidence.Nearest; evidence.Check(in).Meets(evidence.RequireAuto) {
			t.Errorf("%s\npasses as a list of the nearest places", in.Answer)
		}
	}
}
