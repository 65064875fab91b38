package terminal

import "context"

// A Waker can tell when a terminal changes, so that it need not be polled.
type Waker interface {
	// Wake blocks until the terminal's [Text.Revision] differs from revision,
	// the terminal is gone, or ctx ends. Any number of callers may wait.
	Wake(ctx context.Context, id string, revision uint64) error
}

// A BatchReader reads several terminals for the price of one.
type BatchReader interface {
	// ReadBatch returns the whole text of each of ids that still exists.
	ReadBatch(ctx context.Context, ids []string) ([]Text, error)
}
