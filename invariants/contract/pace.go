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
	// A 429 lowers the rate by the first factor, and any other reply raises it by the second. The
	// 429s of one burst count once for the rate, and each makes later bursts smaller.
	slowDown, speedUp = 0.95, 1.004
	burstSpan         = 30 * time.Millisecond
	burstRecovery     = 0.03 // for each request that is admitted
	minBurst          = 4
	maxRetryAfter     = time.Minute
)

// pacer keeps requests under the rate that the user allowed, and under what the wallet admits.
type pacer struct {
	mu                    sync.Mutex
	limiter               *rate.Limiter
	ceiling               rate.Limit
	burst, burstCeiling   float64
	slowedAt, pausedUntil time.Time
}

func newPacer(perSecond float64) *pacer {
	burst := min(max(perSecond/5, minBurst), maxBurst)
	return &pacer{limiter: rate.NewLimiter(rate.Limit(perSecond), int(burst)), ceiling: rate.Limit(perSecond), burst: burst, burstCeiling: burst}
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
		p.burst += burstRecovery
	case wait <= time.Second:
		if p.burst--; now.Sub(p.slowedAt) > burstSpan {
			limit, p.slowedAt = limit*slowDown, now
		}
	default: // A pause is costly, so the run never again goes as fast as it just did.
		p.pausedUntil = now.Add(min(wait, maxRetryAfter))
		p.ceiling = max(floor, limit*0.7)
		p.burstCeiling = max(minBurst, p.burst/2)
	}
	p.burst = min(max(p.burst, minBurst), p.burstCeiling)
	p.limiter.SetBurstAt(now, int(p.burst))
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
