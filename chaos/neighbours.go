package chaos

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// neighbours is the fraud service, the notifier and the event sink.
type neighbours struct {
	*run

	mu         sync.Mutex
	posts      []history.Post
	deliveries []history.Delivery
	archive    []byte // the events that the sink took, one to a line, if a recovery will need them
}

func (n *neighbours) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody))
	if err != nil { // The connection broke.
		http.Error(w, "unreadable body", http.StatusBadRequest)
		return
	}
	call := r.URL.Path[1:]
	got, flaw := readPosted(r, body, n.start, SecretOf(n.scenario) != "")
	if flaw != "" {
		n.witness.Flaw(fmt.Sprintf("a request to /%s %s: %.300s", call, flaw, body))
	}
	if call != history.CallSink {
		n.mu.Lock()
		n.posts = append(n.posts, history.Post{Money: got.Body.Money, At: n.now(), Call: call, PaymentID: got.PaymentID})
		n.mu.Unlock()
	}
	if n.fails(w, r, call, got.PaymentID) {
		return
	}
	switch call {
	case history.CallFraud:
		fmt.Fprintf(w, `{"allow":%t}`, !history.Fraudulent(got.Body.Amount))
	case history.CallSink:
		n.mu.Lock()
		defer n.mu.Unlock()
		got.At = n.now()
		n.deliveries = append(n.deliveries, got)
		if n.scenario.LosesCommits() {
			n.archive = append(append(n.archive, body...), '\n')
		}
	}
}

// export is the sink's events so far, and the time by which it had taken just those.
func (n *neighbours) export() (events []byte, at history.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.archive, n.now()
}

// A failure is one way for a neighbour to answer badly.
type failure struct {
	status int
	body   string
}

// failures lists the answers of each kind of fault that fails a request. A payment always gets the same one.
var failures = map[fault.Kind][]failure{
	fault.FraudError: {
		{http.StatusInternalServerError, `{"allow":true}`}, {http.StatusOK, `{}`}, {http.StatusOK, `<html>`}, {http.StatusFound, ""},
		{http.StatusOK, `{"allow":"true"}`}, {http.StatusTooManyRequests, `{"allow":true}`},
	},
	fault.NotifyError: {{http.StatusInternalServerError, ""}, {http.StatusBadRequest, ""}, {http.StatusFound, ""}},
	fault.SinkRefuse: {
		{http.StatusBadRequest, "no"}, {http.StatusInternalServerError, ""}, {http.StatusFound, ""}, {http.StatusBadGateway, ""},
	},
	fault.SinkGone:     {{http.StatusGone, ""}},
	fault.SinkOutage:   {{http.StatusServiceUnavailable, ""}},
	fault.SinkThrottle: {{http.StatusTooManyRequests, ""}, {http.StatusServiceUnavailable, ""}},
}

// fails applies the faults that strike a request, and reports whether they have dealt with it.
func (n *neighbours) fails(w http.ResponseWriter, r *http.Request, call, paymentID string) bool {
	arrived := time.Now()
	struck := n.faults.onNeighbour(call, paymentID)
	var delay time.Duration
	answerer := -1 // the last of the faults that have an answer of their own
	delayBy := func(i int) time.Duration {
		f := &n.scenario.Faults[i]
		return f.Level(arrived.Sub(n.start)-f.At, n.scenario.Span(f)).DelayOf(draw(n.scenario.Seed+uint64(i), paymentID))
	}
	for _, i := range struck {
		if failures[n.scenario.Faults[i].Kind] == nil {
			delay += delayBy(i)
		} else {
			answerer = i
		}
	}
	callerLeft := !sleep(r.Context(), delay)
	for _, i := range struck {
		hit := history.Hit{Fault: i, Call: call, PaymentID: paymentID, Delay: delayBy(i)}
		if callerLeft {
			hit.Error = history.Unconfirmed
		} else if i == answerer {
			hit.Error = history.Refused
		}
		n.witness.Hit(arrived, hit)
	}
	if answerer < 0 {
		return callerLeft
	}
	f := n.scenario.Faults[answerer]
	if f.Delay > 0 {
		askToWait(w.Header(), int(math.Ceil(f.Delay.Seconds())), draw(n.scenario.Seed, "date", paymentID)%2 == 0)
	}
	answers := failures[f.Kind]
	answer := answers[draw(n.scenario.Seed, "answer", paymentID)%uint64(len(answers))]
	w.WriteHeader(answer.status)
	_, _ = io.WriteString(w, answer.body) // This fails only if the caller has gone.
	return true
}

// askToWait sets Retry-After, in seconds or as a date by a clock that is an hour behind.
func askToWait(header http.Header, seconds int, asDate bool) {
	header.Set("Retry-After", strconv.Itoa(seconds))
	if asDate {
		now := time.Now().UTC().Add(-time.Hour)
		header.Set("Date", now.Format(http.TimeFormat))
		header.Set("Retry-After", now.Add(time.Duration(seconds)*time.Second).Format(http.TimeFormat))
	}
}
