package terminal

import "context"

// Unavailable stands in for a backend that this system cannot have, so that whoever asks for it is told so.
type Unavailable struct{ Name, Reason string }

// Error returns the reason, which is what each call fails with.
func (u Unavailable) Error() string { return u.Reason }

// Unwrap makes that error an [ErrNotInstalled] and an [ErrUnsent].
func (Unavailable) Unwrap() []error { return []error{ErrNotInstalled, ErrUnsent} }

// Traits implements [Backend].
func (u Unavailable) Traits() Traits { return Traits{Name: u.Name} }

// List implements [Backend].
func (u Unavailable) List(context.Context) ([]Info, error) { return nil, u }

// Read implements [Backend].
func (u Unavailable) Read(context.Context, string, Span) (Text, error) { return Text{}, u }

// Send implements [Backend].
func (u Unavailable) Send(context.Context, string, Input) error { return u }

// Open implements [Backend].
func (u Unavailable) Open(context.Context, Spec) (Info, error) { return Info{}, u }

// Close implements [Backend].
func (u Unavailable) Close(context.Context, string) error { return u }
