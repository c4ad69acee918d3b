package policy_test

import (
	"fmt"

	"spoor/internal/config/policy"
)

// An agent's own layer can narrow the global one, and cannot widen it.
func Example() {
	rules := policy.Policy{
		{Origin: "tools", Deny: []string{"git__push"}},
		{Origin: "agents.entries.review.tools", Allow: []string{"git__*"}},
	}
	for _, tool := range []policy.Tool{
		{Name: "git__log", Server: "git"},
		{Name: "git__push", Server: "git"},
		{Name: "web__fetch", Server: "web"},
	} {
		fmt.Printf("%s %v %q\n", tool.Name, rules.Allows(tool), rules.DenyReason(tool))
	}
	// Output:
	// git__log true ""
	// git__push false "tools.deny has git__push"
	// web__fetch false "agents.entries.review.tools does not allow it"
}
