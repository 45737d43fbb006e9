package faulty

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/invariants/history"
	"safeledger/walletsim/internal/wire"
)

const (
	lookupsAtOnce = 8
	// A lookup of the audit is tried lookupTries times, with a pause that doubles from firstLookupPause.
	lookupTries, firstLookupPause = 8, 100 * time.Millisecond
)

// forwarded is a request that went to the wallet, and the wallet's own reply.
type forwarded struct {
	entry      int // its place in the journal
	request    wire.Request
	reply      wire.Reply
	retryAfter string
}

// Findings are a journal that the wallet's lookups have completed, and what those lookups showed.
type Findings struct {
	Journal   []history.Entry // It has no "UNKNOWN", and it has the expiries of holds.
	Sightings []history.Sighting
	Mishaps   []Mishap
}

// Mishap is a request to which the wallet itself gave a 429, or no answer that the API lists.
type Mishap struct {
	Entry       int // its place in Findings.Journal
	RateLimited bool
	RetryAfter  string // the header of a 429
}

// InDoubtSince is when the wallet last failed to answer a request that moves money, or turned one
// away as unavailable or over its rate. It is zero if it never has. Such a request is the one that a
// wallet may carry out later, so an audit should wait until its settle window has passed.
func (h *Handler) InDoubtSince() (since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.forwarded {
		if f.request.Route.Op() != wire.OpLookup && slices.Contains([]wire.Result{wire.Unknown, wire.Unavailable, wire.RateLimited}, f.reply.Result) {
			since = h.start.Add(h.journal.entries[f.entry].At)
		}
	}
	return since
}

// Audit looks up every debit and hold that was sent to the wallet. The lookups settle what the wallet
// left unanswered. What it did answer stays as it was said, for the judge to compare. Call Audit when
// the handler is no longer busy; it may be closed. Times are offsets from origin.
func (h *Handler) Audit(ctx context.Context, origin time.Time) (Findings, error) {
	h.mu.Lock()
	found := Findings{Journal: h.journal.snapshot(h.start.Sub(origin))}
	subjects := groupByReference(h.forwarded, found.Journal)
	for _, f := range h.forwarded {
		if limited := f.reply.Result == wire.RateLimited; limited || f.reply.Result == wire.Unknown {
			found.Mishaps = append(found.Mishaps, Mishap{f.entry, limited, f.retryAfter})
		}
	}
	h.mu.Unlock()

	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(lookupsAtOnce)
	for _, s := range subjects {
		if s.take != nil {
			lookups.Go(func() error { return h.lookUp(ctx, s) })
		}
	}
	if err := lookups.Wait(); err != nil {
		return Findings{}, err
	}
	var expiries []history.Entry
	for _, s := range subjects {
		s.settle()
		s.backdate()
		if s.take != nil {
			found.Sightings = append(found.Sightings, s.seen)
		}
		expiries = append(expiries, s.expiry()...)
	}
	found.Journal = append(found.Journal, expiries...)
	found.sortByTime()
	return found, nil
}

// subject is the calls about one reference on one account.
type subject struct {
	calls []subjectCall
	take  *subjectCall     // the first debit or hold among them, or nil
	seen  history.Sighting // of that debit or hold
}

type subjectCall struct {
	forwarded
	*history.Entry
}

func groupByReference(calls []forwarded, journal []history.Entry) (subjects []*subject) {
	byReference := map[[2]string]*subject{}
	for _, f := range calls {
		call := subjectCall{f, &journal[f.entry]}
		key := [2]string{call.Account, cmp.Or(f.request.Reference, call.Reference)}
		s := byReference[key]
		if s == nil {
			s = &subject{}
			byReference[key], subjects = s, append(subjects, s)
		}
		s.calls = append(s.calls, call)
		if route := f.request.Route; s.take == nil && f.request.Reference != "" && (route == wire.PostDebit || route == wire.PostHold) {
			s.take = &call
		}
	}
	return subjects
}

func (h *Handler) lookUp(ctx context.Context, s *subject) error {
	q, route := s.take.request, wire.GetDebits
	if q.Route == wire.PostHold {
		route = wire.GetHolds
	}
	for try := 1; ctx.Err() == nil; try++ {
		response := h.ask(lookup(ctx, route, q.Account, q.Reference))
		s.seen = history.Sighting{Op: s.take.Op, Account: q.Account, Reference: q.Reference}
		switch reply := response.read(route); {
		case reply.Result == wire.Found:
			s.seen.ID, s.seen.Amount, s.seen.Currency = reply.ID, reply.Amount, reply.Currency
			if route == wire.GetHolds {
				s.seen.Status = reply.Status
			}
			return nil
		case reply.Result == wire.NotFound:
			return nil
		case try == lookupTries:
			return fmt.Errorf("the wallet gave no usable answer to %d lookups of reference %s; the last had the status %d", try, q.Reference, response.status)
		}
		select {
		case <-time.After(firstLookupPause << (try - 1)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// settle gives a result to each call that the wallet left unanswered. If its effect shows, and the wallet has
// not claimed that effect for another call, the first such call had it. The others had none.
func (s *subject) settle() {
	for _, call := range s.calls {
		if call.reply.Result != wire.Unknown {
			continue
		}
		has := func(result string) bool {
			return slices.ContainsFunc(s.calls, func(other subjectCall) bool { return other.Op == call.Op && other.Result == result })
		}
		var shows bool
		id := s.seen.ID
		switch call.request.Route {
		case wire.PostDebit, wire.PostHold:
			shows = id != ""
		case wire.PostCapture:
			shows = s.seen.Status == "CAPTURED"
		case wire.PostRelease:
			shows = s.seen.Status == "RELEASED"
		case wire.PostCredit: // A credit has no lookup. The answer to its repeat shows it.
			if repeat := slices.IndexFunc(s.calls, func(other subjectCall) bool { return other.reply.Result == wire.Duplicate }); repeat >= 0 {
				shows, id = true, s.calls[repeat].ID
			}
		}
		if call.Result = history.Dropped; shows && !has(history.Applied) {
			call.Result, call.ID = history.Applied, id
		}
	}
}

// backdate moves each effect to the first reply that showed it. Its own reply may have been slower, or may never have come.
func (s *subject) backdate() {
	for _, call := range s.calls {
		for _, other := range s.calls {
			if call.Result == history.Applied && other.At > call.ReceivedAt && other.shows(call.request.Route) {
				call.At = min(call.At, other.At)
			}
		}
	}
}

// shows reports whether the call's reply shows that a request on the route has taken effect.
func (c subjectCall) shows(route wire.Route) bool {
	switch route {
	case wire.PostCapture:
		return c.reply.Status == "CAPTURED"
	case wire.PostRelease:
		return c.reply.Status == "RELEASED"
	}
	return c.reply.ID != ""
}

// expiry is the entry for the subject's hold running out, if it has. That happened when its time
// was up, or else before the first reply that showed it.
func (s *subject) expiry() []history.Entry {
	ended := slices.ContainsFunc(s.calls, func(call subjectCall) bool {
		return call.Result == history.Applied && (call.Op == history.OpCapture || call.Op == history.OpRelease)
	})
	if s.seen.Status != "EXPIRED" || s.take.Result != history.Applied || ended {
		return nil
	}
	hold := s.take
	at := hold.At + hold.request.TTL
	for _, call := range s.calls {
		if call.reply.Status == "EXPIRED" || call.reply.Result == wire.HoldNotActive {
			at = min(at, call.At)
		}
	}
	at = max(at, hold.At)
	return []history.Entry{{
		ReceivedAt: at, At: at, Op: history.OpExpire, Result: history.Applied,
		Account: hold.Account, Reference: hold.Reference, Amount: hold.Amount, Currency: hold.Currency, ID: hold.ID,
	}}
}

// sortByTime puts the journal in order of effect, and keeps the mishaps pointing at their entries.
func (f *Findings) sortByTime() {
	order := make([]int, len(f.Journal))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(f.Journal[a].At, f.Journal[b].At) })
	sorted, place := make([]history.Entry, len(order)), make([]int, len(order))
	for to, from := range order {
		sorted[to], place[from] = f.Journal[from], to
	}
	f.Journal = sorted
	for i := range f.Mishaps {
		f.Mishaps[i].Entry = place[f.Mishaps[i].Entry]
	}
}
