package credentials

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/time/rate"
)

const (
	fetchLimit = 10 * time.Second
	// After a failed fetch the wait doubles from firstRetry to lastRetry, unless the endpoint asks for longer.
	firstRetry, lastRetry = 250 * time.Millisecond, 4 * time.Second
	// A token is not sent in the last quarter of its life, or the last expiryMargin, lest it expire on the way.
	expiryMargin = 10 * time.Second
	// unknownLifeRenewal is how often a token that came without expires_in is replaced.
	unknownLifeRenewal = 5 * time.Minute
	// A 401 starts a fetch. After a burst of refusalBurst of those, one starts every refusalEvery.
	refusalBurst, refusalEvery = 5, 2 * time.Second
	// doubtWait is how long calls wait for the successor of a token that has had a 401, before they try it again.
	doubtWait = 200 * time.Millisecond
	// maxRefusals is how many 401s in a row end a token. Fewer may be about one account or one call.
	maxRefusals = 5
)

var errRefused = errors.New("the wallet answers 401 Unauthorized to the latest one")

// token is an access token and what the wallet has made of it.
type token struct {
	text     string
	until    time.Time // It is not sent from then on. Zero means that it has no known end.
	refusals int       // 401s since the wallet last accepted it
}

func (t *token) usable() bool {
	return t != nil && t.refusals < maxRefusals && (t.until.IsZero() || time.Now().Before(t.until))
}

// tokens keeps an OAuth2 token fresh. It fetches in the background, at half of
// a token's life, so that no call waits while the current one is good.
type tokens struct {
	ctx   context.Context // Fetching ends with it.
	fetch func(context.Context) (*oauth2.Token, time.Duration, error)
	log   *slog.Logger

	mu        sync.Mutex
	current   *token
	fetching  chan struct{} // closed when the fetch under way ends; nil if there is none
	startedAt time.Time     // of the latest fetch
	next      *time.Timer   // starts the next fetch
	failure   error         // of the latest fetch
	retry     time.Duration // the wait after that failure
	onRefusal *rate.Limiter
}

func newTokens(ctx context.Context, fetch func(context.Context) (*oauth2.Token, time.Duration, error), log *slog.Logger) *tokens {
	t := &tokens{ctx: ctx, fetch: fetch, log: log, onRefusal: rate.NewLimiter(rate.Every(refusalEvery), refusalBurst)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.start()
	return t
}

// start begins a fetch, unless one is under way. The caller holds mu.
func (t *tokens) start() {
	if t.fetching != nil || t.ctx.Err() != nil {
		return
	}
	if t.next != nil {
		t.next.Stop()
	}
	t.fetching, t.startedAt = make(chan struct{}), time.Now()
	go t.renew()
}

func (t *tokens) renew() {
	ctx, cancel := context.WithTimeout(t.ctx, fetchLimit)
	defer cancel()
	fetched, retryAfter, err := t.fetch(ctx)

	t.mu.Lock()
	defer t.mu.Unlock()
	var wait time.Duration
	if err == nil {
		wait, err = t.accept(fetched)
	}
	switch {
	case err != nil:
		t.retry = min(max(2*t.retry, firstRetry), lastRetry)
		wait = max(t.retry, retryAfter)
		if t.ctx.Err() == nil && (t.failure == nil || t.failure.Error() != err.Error()) {
			t.log.Error("no token could be fetched for the wallet; trying again", "error", err)
		}
	case t.failure != nil:
		t.retry = 0
		t.log.Info("a token was fetched for the wallet again")
	}
	close(t.fetching)
	t.fetching, t.failure = nil, err
	t.next = time.AfterFunc(wait, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.start()
	})
}

// accept makes a fetched token the current one, and says how soon to fetch the next.
func (t *tokens) accept(fetched *oauth2.Token) (time.Duration, error) {
	if fetched.Expiry.IsZero() {
		t.current = &token{text: fetched.AccessToken}
		return unknownLifeRenewal, nil
	}
	// The token may have been made at any time since it was asked for, so its life is counted from then.
	life := time.Until(fetched.Expiry)
	fresh := &token{text: fetched.AccessToken, until: t.startedAt.Add(life - min(life/4, expiryMargin))}
	if !fresh.usable() {
		return 0, errors.New("the token endpoint gave a token that had all but expired")
	}
	t.current = fresh
	return max(time.Until(t.startedAt.Add(life/2)), firstRetry), nil
}

// await waits for a fetch under way, for at most patience, if the current token is missing, spent or in doubt.
func (t *tokens) await(ctx context.Context, patience time.Duration) {
	t.mu.Lock()
	switch {
	case !t.current.usable():
		t.startEarly()
	case t.current.refusals > 0:
		patience = min(patience, doubtWait-time.Since(t.startedAt))
	default:
		patience = 0
	}
	fetching := t.fetching
	t.mu.Unlock()
	if fetching == nil || patience <= 0 {
		return
	}
	select {
	case <-fetching:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

// startEarly begins a fetch ahead of its time, unless the endpoint is failing or has been asked too often. The caller holds mu.
func (t *tokens) startEarly() {
	if t.fetching == nil && t.failure == nil && t.onRefusal.Allow() {
		t.start()
	}
}

// get returns the token to send now, or why there is none.
func (t *tokens) get() (*token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.current.usable():
		return t.current, nil
	case t.current != nil && t.current.refusals >= maxRefusals:
		return nil, cmp.Or(t.failure, errRefused)
	}
	return nil, cmp.Or(t.failure, errors.New("the token endpoint has not answered yet"))
}

// answered notes whether the wallet refused a token. A late 401 to an earlier token says nothing of the current one.
func (t *tokens) answered(sent *token, refused bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !refused {
		sent.refusals = 0
		return
	}
	if sent.refusals++; sent == t.current {
		t.startEarly()
	}
}
