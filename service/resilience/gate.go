package resilience

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	// maxRetryAfter bounds how long a Retry-After is believed.
	maxRetryAfter = time.Hour
	// maxPause bounds how long one 429 stops other calls, so that a mistaken one cannot stop sales for long.
	maxPause = time.Minute
)

// RetryAfter reads a reply's Retry-After, in seconds or as a date. It is zero if there is none.
func RetryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now := time.Now()
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent // The two clocks may disagree.
	}
	return max(0, min(at.Sub(now), maxRetryAfter))
}

// Gate decides whether a call of one kind may be made: by its breaker, and by
// what the dependency has asked for in its 429s. A 429 pauses its own account's
// calls, since the limit may be that account's. When more than a few accounts
// are paused, all are.
type Gate struct {
	*Breaker
	// Background is set for calls that nobody waits for. They pause for at least a
	// second after every 429. Other calls go on after a Retry-After of one second:
	// that is the least that the header can say, so it may mean a few milliseconds.
	Background bool

	mu          sync.Mutex
	pausedUntil map[string]time.Time // by account
	allUntil    time.Time
}

// pause notes a 429.
func (g *Gate) pause(account string, retryAfter time.Duration) {
	if !g.Background && retryAfter <= time.Second {
		return
	}
	until := time.Now().Add(min(max(retryAfter, time.Second), maxPause))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.dropEndedPauses()
	if _, again := g.pausedUntil[account]; !again && len(g.pausedUntil) >= fewAccounts {
		g.allUntil = until
		return
	}
	if g.pausedUntil == nil {
		g.pausedUntil = map[string]time.Time{}
	}
	g.pausedUntil[account] = until
}

func (g *Gate) dropEndedPauses() {
	maps.DeleteFunc(g.pausedUntil, func(_ string, until time.Time) bool { return time.Until(until) <= 0 })
}

// pausedFor is how much longer an account's calls must wait.
func (g *Gate) pausedFor(account string) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	var left time.Duration
	for _, until := range [...]time.Time{g.allUntil, g.pausedUntil[account]} {
		if !until.IsZero() {
			left = max(left, time.Until(until))
		}
	}
	return left
}

// Room is the breaker's room, less what is paused.
func (g *Gate) Room(wanted int) Room {
	room := g.Breaker.Room(wanted)
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Now().Before(g.allUntil) {
		return Room{}
	}
	if g.dropEndedPauses(); len(g.pausedUntil) > 0 {
		room.Barred = append(room.Barred, slices.Sorted(maps.Keys(g.pausedUntil))...)
	}
	return room
}
