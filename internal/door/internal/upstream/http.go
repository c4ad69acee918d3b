package upstream

import (
	"context"
	"errors"
)

type secrets struct{}

func (*secrets) all() []string { return nil }

func (c *connection) dialHTTP(context.Context, *secrets) error { return errors.ErrUnsupported }

// Login signs in to the server.
func Login(context.Context, Spec, func(url string)) error { return errors.ErrUnsupported }

// Logout forgets the login.
func Logout(Spec) error { return errors.ErrUnsupported }
