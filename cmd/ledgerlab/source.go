package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"safeledger/chaos"
	"safeledger/chaos/sim"
	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/exposure"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
)

// recordSource is where a report's payments come from.
type recordSource struct {
	Name        string `arg:"" optional:"" name:"run" help:"A saved history, or a scenario (name or file) to simulate."`
	DatabaseURL string `name:"database-url" placeholder:"URL" help:"Read this ledger instead. Nothing is written to it."`
	From        string `placeholder:"DATE" help:"With --database-url: the first day (2026-03-01, in UTC), or an RFC 3339 time."`
	To          string `placeholder:"DATE" help:"With --database-url: the last day, included, or an RFC 3339 time, excluded."`
}

// record is a history and the period of it to report on.
type record struct {
	*history.History
	period history.Window
	failed []string // the invariants that failed, if the run was simulated just now
}

// read loads the record from its source, and simulates the scenario named fallback if no source is
// given. load reads a saved history. rows turns the dates asked for into the rows of a ledger that the
// report needs.
func (s recordSource) read(ctx context.Context, fallback string, load func(string) (*history.History, error), rows func(ledger.Range) ledger.Range) (r record, err error) {
	switch {
	case s.DatabaseURL != "" && s.Name != "":
		return r, badInput(errors.New("give a run or --database-url, not both"))
	case s.DatabaseURL != "":
		return s.readLedger(ctx, rows)
	case s.From != "" || s.To != "":
		return r, badInput(errors.New("--from and --to need --database-url"))
	case strings.HasSuffix(strings.ToLower(s.Name), ".gz"):
		if r.History, err = load(s.Name); err != nil {
			return r, badInput(err)
		}
	default:
		scenario, err := scenarios.Load(cmp.Or(s.Name, fallback))
		if err == nil {
			err = scenario.RunsIn(fault.Sim)
		}
		if err != nil {
			return r, badInput(err)
		}
		if r.History, err = sim.Run(ctx, scenario, sim.Options{}); err != nil {
			return r, err
		}
		for _, check := range invariants.Judge(r.History) {
			if check.Verdict == verdict.Fail {
				r.failed = append(r.failed, check.Name)
			}
		}
	}
	r.period = exposure.Whole(r.History)
	return r, nil
}

func (s recordSource) readLedger(ctx context.Context, rows func(ledger.Range) ledger.Range) (r record, err error) {
	now := time.Now()
	from, fromErr := parseDate("--from", s.From, 0)
	to, toErr := parseDate("--to", s.To, 1)
	if err := errors.Join(fromErr, toErr); err != nil {
		return r, badInput(err)
	}
	if !from.Before(cmp.Or(to, now)) || from.After(now) {
		return r, badInput(errors.New("--from must be in the past, and before --to"))
	}
	store, err := postgres.Open(ctx, postgres.Config{URL: s.DatabaseURL})
	if err != nil {
		return r, badInput(err)
	}
	defer store.Close()
	needed := rows(ledger.Range{From: from, To: to})
	r.History = &history.History{Header: history.Header{Start: now}}
	if r.Ledger, err = chaos.ReadLedger(ctx, store, needed, now); err != nil {
		return r, fmt.Errorf("reading the ledger: %w", err)
	}
	r.period = exposure.Whole(r.History)
	if !to.IsZero() {
		r.period.To = min(r.period.To, to.Sub(now))
	}
	if from = cmp.Or(from, needed.From); !from.IsZero() {
		r.period.From = from.Sub(now)
	}
	r.period.From = min(r.period.From, r.period.To)
	return r, nil
}

// parseDate reads a time or a bare date. It adds days to a bare date, so that a last day can be
// included.
func parseDate(flag, text string, days int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if day, dayErr := time.Parse(time.DateOnly, text); dayErr == nil {
		t, err = day.AddDate(0, 0, days), nil
	}
	if err != nil || t.Year() < 1970 {
		return t, fmt.Errorf("%s must be a date such as 2026-03-01, or a time such as 2026-03-01T09:00:00Z, from 1970 on; not %q", flag, text)
	}
	return t, nil
}
