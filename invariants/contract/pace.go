package contract

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxBurst is the most requests that go out together. It is the service's default for calls at once.
	maxBurst = 40
	// minRate is how far 429s can lower the rate. Below it, each request's own backoff slows the run.
	minRate = 10
	// With these two factors the rate settles where about one request in twenty gets a 429.
	slowDown, speedUp = 0.96, 1.002
	maxRetryAfter     = time.Minute
)

// pacer keeps requests under the rate that the user allowed, and under what the wallet admits.
type pacer struct {
	mu          sync.Mutex
	limiter     *rate.Limiter
	ceiling     rate.Limit
	pausedUntil time.Time
}

func newPacer(perSecond float64) *pacer {
	burst := int(min(max(perSecond/5, 2), maxBurst))
	return &pacer{limiter: rate.NewLimiter(rate.Limit(perSecond), burst), ceiling: rate.Limit(perSecond)}
}

// reserve asks for n requests to go out together. It returns how many may, and after what delay.
func (p *pacer) reserve(n int) (granted int, delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	granted = min(n, p.limiter.Burst())
	start := now.Add(max(0, p.pausedUntil.Sub(now)))
	return granted, p.limiter.ReserveN(start, granted).DelayFrom(now)
}

// wait lets up to n requests go out together, and returns how many. It takes no context,
// because money must still be given back after an interrupt.
func (p *pacer) wait(n int) int {
	granted, delay := p.reserve(n)
	time.Sleep(delay)
	return granted
}

// observe adapts the pace to a reply. Like the service's tills, it does not pause for a
// Retry-After of one second, since the header cannot say less.
func (p *pacer) observe(reply *http.Response) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, limit := time.Now(), p.limiter.Limit()
	floor := min(minRate, p.ceiling)
	switch wait := retryAfter(reply.Header); {
	case now.Before(p.pausedUntil):
		return
	case reply.StatusCode != http.StatusTooManyRequests:
		limit *= speedUp
	case wait <= time.Second:
		limit *= slowDown
	default: // A pause is costly, so the run never again goes as fast as it just did.
		p.pausedUntil = now.Add(min(wait, maxRetryAfter))
		p.ceiling = max(floor, limit*0.7)
		p.limiter.SetBurstAt(now, max(2, p.limiter.Burst()/2))
	}
	p.limiter.SetLimitAt(now, min(max(limit, floor), p.ceiling))
}

func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	return 0
}
