package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// loop is a closed loop: each connection sends its next call when the last is answered.
type loop struct {
	connections int
	next        func(n int) call // n counts from 1
	limit       int              // the most calls to send, for calls that each use something up; 0 means no limit
}

// loopResult is what a closed loop did.
type loopResult struct {
	figures
	done, failed int // including the warm-up
}

// closedLoop warms up, and then measures a closed loop for one window.
func (s *session) closedLoop(t target, l loop) (loopResult, error) {
	if l.limit == 0 {
		l.limit = math.MaxInt
	}
	conns := make([]connection, l.connections)
	for i := range conns {
		conns[i].target = t
		defer conns[i].close()
	}
	// The warm-up lasts a fifth of the window, and may use a fifth of the calls.
	warmUp, warmUpCalls := s.Window/5, l.limit/5
	var sent atomic.Int64
	warm, failedWarm, err := l.sendFor(s.ctx, conns, &sent, warmUp, warmUpCalls)
	if err != nil {
		return loopResult{}, err
	}
	began := time.Now()
	took, failed, err := l.sendFor(s.ctx, conns, &sent, s.Window, l.limit-warmUpCalls)
	elapsed := time.Since(began)
	if err != nil || len(took) == 0 {
		return loopResult{}, s.log.Explain(errors.Join(err, errors.New("the load did not get its answers")))
	}
	return loopResult{timings(took, elapsed, failed), len(warm) + len(took), failedWarm + failed}, nil
}

// timings is the figures of calls that succeeded within a time. It sorts took.
func timings(took []time.Duration, within time.Duration, failed int) figures {
	slices.Sort(took)
	return figures{
		rate: float64(len(took)) / within.Seconds(), "failed": float64(failed),
		"p50_ms": millis(took[len(took)/2]), "p99_ms": millis(took[len(took)*99/100]),
	}
}

// sendFor sends calls for a time, or until it has sent most, and returns how long each successful one took.
func (l loop) sendFor(ctx context.Context, conns []connection, sent *atomic.Int64, span time.Duration, most int) (took []time.Duration, failed int, err error) {
	var (
		tills errgroup.Group
		taken atomic.Int64
		mu    sync.Mutex
	)
	end := time.Now().Add(span)
	for i := range conns {
		tills.Go(func() error {
			for began := time.Now(); began.Before(end) && ctx.Err() == nil && taken.Add(1) <= int64(most); began = time.Now() {
				_, done, err := conns[i].exchange(l.next(int(sent.Add(1))))
				if err != nil {
					return err
				}
				latency := time.Since(began)
				mu.Lock()
				if done {
					took = append(took, latency)
				} else {
					failed++
				}
				mu.Unlock()
			}
			return nil
		})
	}
	err = tills.Wait()
	return took, failed, err
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// step is a stretch of an open loop at one rate.
type step struct {
	rate float64
	span time.Duration
}

// outcome is what became of one payment of an open loop.
type outcome struct {
	planned  time.Duration // from the start of the load
	took     time.Duration // from when it was planned
	status   int           // 0: no answer
	approved bool
}

// maxConnections bounds an open loop. A payment that finds all of them busy counts as unanswered.
const maxConnections = 8192

// openLoop sends payments on schedule, however slowly they are answered.
func (s *session) openLoop(t target, steps ...step) []outcome {
	var (
		outcomes []outcome
		offset   time.Duration
	)
	for _, st := range steps {
		for i := range max(1, int(st.rate*st.span.Seconds())) {
			outcomes = append(outcomes, outcome{planned: offset + time.Duration(float64(i)/st.rate*float64(time.Second))})
		}
		offset += st.span
	}
	var tills sync.WaitGroup
	// A payment goes to a connection that is waiting on idle, or else opens a new one.
	idle := make(chan *outcome)
	conns := 0
	began := time.Now()
	for i := 0; i < len(outcomes) && s.ctx.Err() == nil; i++ {
		time.Sleep(outcomes[i].planned - time.Since(began))
		select {
		case idle <- &outcomes[i]:
			continue
		default:
		}
		conns++
		if conns <= maxConnections {
			first := &outcomes[i]
			tills.Go(func() {
				conn := connection{target: t}
				defer conn.close()
				for o := first; o != nil; o = <-idle {
					o.status, o.approved, _ = conn.exchange(newPayment(0))
					o.took = time.Since(began) - o.planned
				}
			})
		}
	}
	close(idle)
	tills.Wait()
	return outcomes
}

// percent is the share of outcomes that match.
func percent(outcomes []outcome, match func(outcome) bool) float64 {
	n := 0
	for _, o := range outcomes {
		if match(o) {
			n++
		}
	}
	return 100 * float64(n) / float64(len(outcomes))
}

func approved(o outcome) bool { return o.approved }
