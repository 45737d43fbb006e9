package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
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

// databaseURLVariable stands in for --database-url, and keeps a password off the command line.
const databaseURLVariable = "LEDGERLAB_DATABASE_URL"

// recordSource is where a report's payments come from. The fields are pointers so that an empty
// value, which is what a shell makes of an unset variable, is not taken for no value.
type recordSource struct {
	Name        *string `arg:"" optional:"" name:"run" help:"A saved history, or a scenario (name or file) to simulate."`
	DatabaseURL *string `name:"database-url" placeholder:"URL" help:"Read this ledger instead. Nothing is written to it. Default, if no run is named: $$LEDGERLAB_DATABASE_URL."`
	From        *string `placeholder:"DATE" help:"For a ledger: the first day (2026-03-01, in UTC), or an RFC 3339 time."`
	To          *string `placeholder:"DATE" help:"For a ledger: the last day, included, or an RFC 3339 time, excluded."`
}

// record is a history and the period of it to report on.
type record struct {
	*history.History
	period history.Window
	failed []verdict.Check // the invariants that a run broke
}

// openLedger is a production ledger, and the dates that were asked for.
type openLedger struct {
	*postgres.Store
	from, to time.Time // zero if not given; to is never after now
	now      time.Time
}

// ledger opens the ledger that the source names. It returns nil if the source is a run.
func (s recordSource) ledger(ctx context.Context) (*openLedger, error) {
	url, given := s.DatabaseURL, "--database-url"
	if value, set := os.LookupEnv(databaseURLVariable); set && url == nil && s.Name == nil {
		url, given = &value, databaseURLVariable
	}
	switch {
	case url == nil && (s.From != nil || s.To != nil):
		return nil, badInput(errors.New("--from and --to need --database-url"))
	case url == nil:
		return nil, nil
	case s.Name != nil:
		return nil, badInput(errors.New("give a run or --database-url, not both"))
	case strings.TrimSpace(*url) == "":
		return nil, badInput(fmt.Errorf("%s is empty; give the ledger's URL, such as postgres://reader@db/ledger", given))
	}
	from, fromErr := parseDate("--from", s.From, 0)
	to, toErr := parseDate("--to", s.To, 1)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, badInput(err)
	}
	l := &openLedger{from: from, to: to, now: time.Now().Round(0)}
	if to.After(l.now) {
		l.to = time.Time{}
	}
	if !from.Before(l.end()) {
		return nil, badInput(errors.New("--from must be in the past, and before --to"))
	}
	var err error
	if l.Store, err = postgres.Open(ctx, postgres.Config{URL: *url}); err != nil {
		return nil, badInput(err)
	}
	return l, nil
}

func (l *openLedger) end() time.Time { return cmp.Or(l.to, l.now) }

// read copies some rows into a record whose period is the dates asked for.
func (l *openLedger) read(ctx context.Context, rows ledger.Range) (r record, err error) {
	r.History = &history.History{Header: history.Header{Start: l.now}}
	if r.Ledger, err = chaos.ReadLedger(ctx, l, rows, l.now); err != nil {
		return r, err
	}
	r.period = exposure.Whole(r.History)
	if !l.to.IsZero() {
		r.period.To = l.to.Sub(l.now)
	}
	if !l.from.IsZero() {
		r.period.From = l.from.Sub(l.now)
	}
	r.period.From = min(r.period.From, r.period.To)
	return r, nil
}

// read loads the record from its source. fromLedger reads the rows of a ledger that the report needs.
// If no source is given, it simulates the scenario named fallback.
func (s recordSource) read(ctx context.Context, fallback string, fromLedger func(*openLedger) (record, error)) (record, error) {
	l, err := s.ledger(ctx)
	if err != nil {
		return record{}, err
	} else if l != nil {
		defer l.Close()
		return fromLedger(l)
	}
	h, err := loadOrSimulate(ctx, *cmp.Or(s.Name, &fallback))
	if err != nil {
		return record{}, err
	}
	// A saved history is judged like a fresh one: figures from a run that broke a money rule prove nothing.
	failed := slices.DeleteFunc(invariants.Judge(h), func(c verdict.Check) bool {
		return c.Verdict != verdict.Fail || c.Name == invariants.ApprovedShare || c.Name == invariants.LatencyP99
	})
	return record{h, exposure.Whole(h), failed}, nil
}

func loadOrSimulate(ctx context.Context, name string) (*history.History, error) {
	if strings.TrimSpace(name) == "" {
		return nil, badInput(errors.New("the run's name is empty; name a saved history or a scenario"))
	}
	if strings.HasSuffix(strings.ToLower(name), ".gz") {
		h, err := history.Load(name)
		return h, badInput(err)
	}
	scenario, err := scenarios.Load(name)
	if err == nil {
		err = scenario.RunsIn(fault.Sim)
	}
	if err != nil {
		return nil, badInput(err)
	}
	return sim.Run(ctx, scenario, sim.Options{})
}

// parseDate reads a time or a bare date. It adds days to a bare date, so that a last day can be
// included.
func parseDate(flag string, given *string, days int) (time.Time, error) {
	if given == nil {
		return time.Time{}, nil
	}
	text := strings.TrimSpace(*given)
	t, err := time.Parse(time.RFC3339, text)
	if day, dayErr := time.Parse(time.DateOnly, text); dayErr == nil {
		t, err = day.AddDate(0, 0, days), nil
	}
	if err != nil || t.Year() < 1970 {
		return t, fmt.Errorf("%s must be a date such as 2026-03-01, or a time such as 2026-03-01T09:00:00Z, from 1970 on; not %q", flag, text)
	}
	return t, nil
}
