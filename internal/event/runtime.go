package event

// RuntimeSession ties a session to one that an outside runtime keeps.
type RuntimeSession struct{}

// Type implements Data.
func (*RuntimeSession) Type() Type { return TypeRuntimeSession }
