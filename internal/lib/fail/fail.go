// Package fail sorts errors into the types that decide an exit code or an HTTP status.
package fail

import (
	"context"
	"errors"
	"fmt"
)

// Type is the error.type of Spoor's JSON.
type Type string

// The types of failure.
const (
	Usage        Type = "usage"
	Config       Type = "config"
	NotFound     Type = "not_found"
	Model        Type = "model"
	Server       Type = "server"
	Store        Type = "store"
	Cancelled    Type = "cancelled"
	Busy         Type = "busy"
	Stopping     Type = "stopping"
	Unauthorized Type = "unauthorized"
	Forbidden    Type = "forbidden"
	Other        Type = "error"
)

// Typed is an error that knows its type.
type Typed interface {
	error
	FailType() Type
}

// Error is a failure as it is recorded and printed.
type Error struct {
	Type    Type   `json:"type"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// FailType implements Typed.
func (e *Error) FailType() Type { return e.Type }

// Errorf makes an Error.
func Errorf(kind Type, format string, args ...any) error {
	return &Error{Type: kind, Message: fmt.Sprintf(format, args...)}
}

// Of returns any error with its type.
func Of(err error) *Error {
	if typed, ok := errors.AsType[Typed](err); ok {
		return &Error{Type: typed.FailType(), Message: err.Error()}
	}
	if errors.Is(err, context.Canceled) {
		return &Error{Type: Cancelled, Message: "interrupted"}
	}
	return &Error{Type: Other, Message: err.Error()}
}
