package process

import (
	"context"
	"fmt"
	"time"
)

const (
	// awaitTimeout is generous, because a loaded machine must not fail a run.
	awaitTimeout   = 90 * time.Second
	attemptTimeout = 5 * time.Second

	// The pause between attempts grows by half each time.
	firstPause = 5 * time.Millisecond
	maxPause   = 100 * time.Millisecond
)

// Await calls ready until it succeeds. It gives up when ctx ends, when exited
// (which may be nil) is closed, or after a minute and a half.
func Await(ctx context.Context, exited <-chan struct{}, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	for pause := firstPause; ; pause = min(pause*3/2, maxPause) {
		attempt, stop := context.WithTimeout(ctx, attemptTimeout)
		err := ready(attempt)
		stop()
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("exited before it was ready: %w", err)
		case <-ctx.Done():
			return fmt.Errorf("not ready (%w): %w", ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}
