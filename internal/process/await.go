package process

import (
	"context"
	"fmt"
	"time"
)

// patience is generous, because a loaded machine must not fail a run.
const patience = 90 * time.Second

// Await calls ready until it succeeds. It gives up when ctx ends, when exited
// (which may be nil) is closed, or after a minute and a half.
func Await(ctx context.Context, exited <-chan struct{}, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 100*time.Millisecond) {
		attempt, stop := context.WithTimeout(ctx, 5*time.Second)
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
