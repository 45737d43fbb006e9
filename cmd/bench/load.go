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
	limit       int              // of calls, where each uses something up; 0 is none
}

// tally is what a closed loop did.
type tally struct {
	figures
	done, failed int // with the warm-up
}

func (s *session) closed(t target, l loop) (tally, error) {
	if l.limit == 0 {
		l.limit = math.MaxInt
	}
	lines := make([]line, l.connections)
	for i := range lines {
		lines[i].target = t
		defer lines[i].close()
	}
	var sent atomic.Int64
	warm, failedWarm, err := l.spin(s.ctx, lines, &sent, s.Window/5, l.limit/5)
	if err != nil {
		return tally{}, err
	}
	began := time.Now()
	took, failed, err := l.spin(s.ctx, lines, &sent, s.Window, l.limit-l.limit/5)
	elapsed := time.Since(began)
	if err != nil || len(took) == 0 {
		return tally{}, s.log.Explain(errors.Join(err, errors.New("the load did not get its answers")))
	}
	slices.Sort(took)
	return tally{figures{
		rate: float64(len(took)) / elapsed.Seconds(), "failed": float64(failed),
		"p50_ms": millis(took[len(took)/2]), "p99_ms": millis(took[len(took)*99/100]),
	}, len(warm) + len(took), failedWarm + failed}, nil
}

// spin sends calls for a time, or until it has sent most, and returns how long each good one took.
func (l loop) spin(ctx context.Context, lines []line, sent *atomic.Int64, span time.Duration, most int) (took []time.Duration, failed int, err error) {
	var (
		tills errgroup.Group
		taken atomic.Int64
		mu    sync.Mutex
	)
	end := time.Now().Add(span)
	for i := range lines {
		tills.Go(func() error {
			for began := time.Now(); began.Before(end) && ctx.Err() == nil && taken.Add(1) <= int64(most); began = time.Now() {
				_, done, err := lines[i].exchange(l.next(int(sent.Add(1))))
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

// maxLines bounds an open loop. A payment that finds all of them busy counts as unanswered.
const maxLines = 8192

// open sends payments on schedule, however slowly they are answered.
func (s *session) open(t target, steps ...step) []outcome {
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
	idle, lines, began := make(chan *outcome), 0, time.Now()
	for i := 0; i < len(outcomes) && s.ctx.Err() == nil; i++ {
		time.Sleep(outcomes[i].planned - time.Since(began))
		select {
		case idle <- &outcomes[i]:
			continue
		default:
		}
		if lines++; lines <= maxLines {
			first := &outcomes[i]
			tills.Go(func() {
				l := line{target: t}
				defer l.close()
				for o := first; o != nil; o = <-idle {
					o.status, o.approved, _ = l.exchange(newPayment(0))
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
