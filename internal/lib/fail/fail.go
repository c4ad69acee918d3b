package turn

import (
	"context"
	"errors"
	"fmt"

	"spoor/internal/config"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// The values of a failure's type.
const (
	FailUsage     = "usage"
	FailConfig    = "config"
	FailNotFound  = "not_found"
	FailModel     = "model"
	FailServer    = "server"
	FailStore     = "store"
	FailCancelled = "cancelled"
	FailOther     = "error"
)

// Error is a failure that knows its type.
type Error event.Failure

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error of one of the Fail types.
func Errorf(kind, format string, args ...any) error {
	return &Error{Type: kind, Message: fmt.Sprintf(format, args...)}
}

func usagef(format string, args ...any) error { return Errorf(FailUsage, format, args...) }

// FailureOf sorts any error for a caller: its type decides the exit code or the HTTP status.
func FailureOf(err error) *event.Failure {
	failure := &event.Failure{Type: FailOther, Message: err.Error()}
	if own, ok := errors.AsType[*Error](err); ok {
		failure.Type = own.Type
	} else if _, ok := errors.AsType[*config.Error](err); ok {
		failure.Type = FailConfig
	} else if _, ok := errors.AsType[*session.StoreError](err); ok {
		failure.Type = FailStore
	} else if model.KindOf(err) != "" {
		failure.Type = FailModel
	} else if errors.Is(err, context.Canceled) {
		failure.Type, failure.Message = FailCancelled, "interrupted"
	}
	return failure
}
