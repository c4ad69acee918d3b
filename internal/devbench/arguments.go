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

// arguments reads those of one call and collects every fault, so that one retry can mend them all.
// As small models write them, null, "", 0 and false count as absent, and a number or truth value may come in quotes.
type arguments struct {
	values map[string]any
	names  []string
	faults []string
}

func parseArguments(raw json.RawMessage) *arguments {
	a := &arguments{}
	if len(raw) > 0 && json.Unmarshal(raw, &a.values) != nil {
		a.faults = append(a.faults, "the arguments must be a JSON object")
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
		a.faults = append(a.faults, name+" must be a string")
	case len(text) > maxTextArgument:
		a.faults = append(a.faults, fmt.Sprintf("%s must be at most %d bytes", name, maxTextArgument))
	}
	return text
}

func (a *arguments) requiredText(name, meaning string) string {
	if isBlank(a.values[name]) {
		a.faults = append(a.faults, name+" is required: "+meaning)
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
		a.faults = append(a.faults, name+" must be a whole number")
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
		a.faults = append(a.faults, name+" must be true or false")
	}
	return set
}

// err comes after every argument has been read.
func (a *arguments) err() error {
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		if !slices.Contains(a.names, name) && !isBlank(a.values[name]) {
			a.faults = append(a.faults, fmt.Sprintf("there is no argument %.40q, only %s", name, strings.Join(a.names, ", ")))
			break
		}
	}
	if len(a.faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(a.faults, "; "))
}
