package payment

import "time"

// RetryPolicy paces work that failed.
type RetryPolicy struct {
	Base, Max   time.Duration
	MaxAttempts int
	ReviveAfter time.Duration
}

// Ceiling is the longest wait after so many attempts: min(Max, Base × 2^attempts).
func (r RetryPolicy) Ceiling(attempts int) time.Duration {
	if r.Base > r.Max>>attempts { // compared this way round, nothing can overflow
		return r.Max
	}
	return r.Base << attempts
}

// Window is the longest that retries can wait, in all, before an item is DEAD.
func (r RetryPolicy) Window() time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	var sum time.Duration
	for attempts := 1; attempts < r.MaxAttempts && sum < century; attempts++ {
		sum += r.Ceiling(attempts)
	}
	return sum
}

// Failure is a worker's call that settled nothing.
type Failure struct {
	Cause      string
	Sent       bool          // A call that the wallet never considered costs no attempt.
	Permanent  bool          // The wallet refused, so retrying soon is pointless.
	RetryAfter time.Duration // how long the wallet asked us to wait
	HoldLeft   time.Duration // of a capture: how much longer its hold lasts
}

// Retry reschedules failed work with full jitter. Work that is out of attempts
// or refused goes DEAD, which alerts but never ends it.
func (p *Payment) Retry(f Failure, policy RetryPolicy, random uint64) Change {
	c := p.stay()
	c.LastError = f.Cause
	c.NoteRefusal(f.Cause)
	if f.Sent {
		c.Attempts++
	}
	c.Due.After = f.RetryAfter + time.Duration(random%uint64(policy.Ceiling(int(c.Attempts))))
	if spent := f.Sent && int(c.Attempts) >= policy.MaxAttempts; p.Queue == QueueWork && (f.Permanent || spent) {
		c.Queue, c.Due.After = QueueDead, max(policy.ReviveAfter, f.RetryAfter)
	}
	// A capture is tried ever more often as its hold runs out, so that it never waits through its last chance.
	if f.HoldLeft > 0 {
		const triesLeft = 4
		c.Due.After = min(c.Due.After, max(f.HoldLeft/triesLeft, policy.Base, min(f.RetryAfter, f.HoldLeft/2)))
	}
	return c
}

// Revive returns DEAD work to the queue. It keeps its attempts, so one more
// failure makes it DEAD again and the alert stands.
func (p *Payment) Revive() Change {
	c := p.stay()
	c.Queue = QueueWork
	return c
}
