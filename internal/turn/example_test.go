package turn_test

import (
	"fmt"

	"spoor/internal/lib/fail"
	"spoor/internal/turn"
)

// A request that could not run is refused before anything is started. Package scheduler's example runs one.
func ExampleRequest_Check() {
	request := turn.Request{Question: "Where is the timeout set?", Session: "s", OneStep: true, Side: true}
	result := turn.Failed(request.Session, request.Check())
	fmt.Println(result.Error.Type == fail.Usage, result.Error.Message)
	// Output: true a side question has no tools, so it cannot be a step; choose one of the two
}
