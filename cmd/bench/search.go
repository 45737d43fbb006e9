package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/internal/scratchdb"
)

// search times the list of one account's last 30 days, and shows what sales pay for it:
// for keeping its index, and for a list that is asked for every second.
func (b *bench) search() []trial {
	selling := func(indexed, listing bool) func(*session) (figures, error) {
		return func(s *session) (figures, error) {
			l, err := s.yearOfHistory(indexed)
			if err != nil {
				return nil, err
			}
			ctx, stop := context.WithCancel(s.ctx)
			var lists errgroup.Group
			var slowest time.Duration
			if listing {
				lists.Go(func() (err error) { slowest, err = l.listEverySecond(ctx); return err })
			}
			f, err := s.debit(l, loop{connections: defaultConnections, next: newPayment})
			stop()
			if err = errors.Join(err, lists.Wait()); err == nil && listing {
				f["slowest_list_ms"] = float64(slowest.Milliseconds())
			}
			return f, err
		}
	}
	return []trial{
		{name: "no-index", run: selling(false, false)},
		{name: "indexed", baseline: "no-index", run: selling(true, false)},
		{name: "listing", baseline: "no-index", run: selling(true, true)},
	}
}

// yearOfHistory is a ledger whose --history payments are spread over the last year.
func (s *session) yearOfHistory(indexed bool) (ledger, error) {
	l, err := s.template(fmt.Sprint("year", indexed), s.ServiceBin, func(l *ledger) (err error) {
		if l.key, err = l.SetUp(s.ctx, "bench"); err != nil {
			return err
		}
		sql := fmt.Sprintf(seedPaymentsAt(fmt.Sprintf("now() - (%d - n) * interval '365 days' / %[1]d", s.History)), 1, s.History, debited)
		if !indexed {
			sql = "DROP INDEX payment_day;" + sql
		}
		return scratchdb.Exec(s.ctx, l.DatabaseURL, sql)
	})
	if err != nil {
		return l, err
	}
	return l, scratchdb.Exec(s.ctx, l.DatabaseURL, "CHECKPOINT")
}

// listEverySecond runs the operator's command, for another account each time, until ctx ends.
func (l ledger) listEverySecond(ctx context.Context) (slowest time.Duration, _ error) {
	for n := 0; ; n++ {
		start := time.Now()
		out, err := l.Run(context.WithoutCancel(ctx), "payments", "list", "--account", fmt.Sprint("A", n%accounts), "--days", "30", "--json")
		slowest = max(slowest, time.Since(start))
		var list struct{ Count int }
		if err = errors.Join(err, json.Unmarshal([]byte(out), &list)); err != nil {
			return slowest, err
		} else if list.Count == 0 {
			return slowest, errors.New("the list is empty; give a larger --history")
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return slowest, nil
		}
	}
}
