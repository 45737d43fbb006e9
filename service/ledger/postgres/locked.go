package postgres

import (
	"context"
	"maps"
	"sync"
	"time"
)

const (
	// connectionsApart is how many connections all the calls that go alone may use between them.
	connectionsApart = 3
	// rememberLocked is how long calls about a row that was found locked stay out of shared statements.
	rememberLocked = 5 * time.Second
)

// subject names the rows that a call may have to wait for. A change is known by its account,
// since it can write that account's standing as well as its own payment.
type subject struct{ scope, key, account string }

// lockedRows remembers which subjects have lately met a lock that stayed. Their
// calls go alone, so that a till which keeps repeating such a key delays nobody else.
type lockedRows struct {
	apart chan struct{} // has one element for each call that is going alone

	mu    sync.Mutex
	until map[subject]time.Time
}

func (l *lockedRows) has(about subject) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	until, found := l.until[about]
	return found && time.Now().Before(until)
}

func (l *lockedRows) add(about subject) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.until == nil {
		l.until = map[subject]time.Time{}
	}
	now := time.Now()
	maps.DeleteFunc(l.until, func(_ subject, until time.Time) bool { return until.Before(now) })
	l.until[about] = now.Add(rememberLocked)
}

// tryApart sends one call by itself. If that meets a lock it tries again for a
// while, and holds no connection between tries. A subject that was known to be locked gets one try.
func (l *lockedRows) tryApart(ctx context.Context, about subject, send func() error) error {
	giveUp := time.Now().Add(longestLockWait)
	if l.has(about) {
		giveUp = time.Now()
	}
	for {
		select {
		case l.apart <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		err := send()
		<-l.apart
		if sqlState(err) != lockNotAvailable {
			return err
		}
		if l.add(about); time.Now().After(giveUp) {
			return err
		}
		time.Sleep(leastPatience)
	}
}
