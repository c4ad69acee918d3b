package devbench

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxTextArgument is more than any path or pattern needs.
const maxTextArgument = 4096

// arguments reads the arguments of one call and collects every problem, so that one retry can fix them all.
// For the sake of small models, null, "", 0 and false count as absent, and a number or boolean may be in quotes.
type arguments struct {
	values   map[string]any
	names    []string
	problems []string
}

func parseArguments(raw json.RawMessage) *arguments {
	a := &arguments{}
	if len(raw) > 0 && json.Unmarshal(raw, &a.values) != nil {
		a.problems = append(a.problems, "the arguments must be a JSON object")
	}
	return a
}

// take is nil when the argument is absent.
func (a *arguments) take(name string) any {
	a.names = append(a.names, name)
	if isBlank(a.values[name]) {
		return nil
	}
	return a.values[name]
}

func isBlank(value any) bool { return value == nil || value == "" || value == 0.0 || value == false }

func (a *arguments) text(name string) string {
	value := a.take(name)
	text, ok := value.(string)
	switch {
	case !ok && value != nil:
		a.problems = append(a.problems, name+" must be a string")
	case len(text) > maxTextArgument:
		a.problems = append(a.problems, fmt.Sprintf("%s must be at most %d bytes", name, maxTextArgument))
	}
	return text
}

func (a *arguments) requiredText(name, meaning string) string {
	if isBlank(a.values[name]) {
		a.problems = append(a.problems, name+" is required: "+meaning)
	}
	return a.text(name)
}

// integer is 0 when absent.
func (a *arguments) integer(name string) int {
	value := a.take(name)
	if value == nil || value == "null" {
		return 0
	}
	number, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	if err != nil || number != math.Trunc(number) {
		a.problems = append(a.problems, name+" must be a whole number")
		return 0
	}
	return int(max(min(number, math.MaxInt32), math.MinInt32))
}

func (a *arguments) flag(name string) bool {
	value := a.take(name)
	if value == nil || value == "null" {
		return false
	}
	set, err := strconv.ParseBool(fmt.Sprint(value))
	if err != nil {
		a.problems = append(a.problems, name+" must be true or false")
	}
	return set
}

// err must be called last: it reports any argument that was not read as unknown.
func (a *arguments) err() error {
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		if !slices.Contains(a.names, name) && !isBlank(a.values[name]) {
			a.problems = append(a.problems, fmt.Sprintf("there is no argument %.40q, only %s", name, strings.Join(a.names, ", ")))
			break
		}
	}
	if len(a.problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(a.problems, "; "))
}
