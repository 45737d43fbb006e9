package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"safeledger/internal/process"
	"safeledger/invariants/history"
	"safeledger/service/settings"
)

const mib = 1 << 20

// samples is how many times the service is sampled during an open loop. A figure is steady if the last
// third of its samples is like the first third.
const samples = 30

// watch runs an open loop, and gives the first and last third's median of each sampled figure.
func (s *session) watch(service service, load step, sample func() (figures, error)) (figures, error) {
	finished := make(chan []outcome, 1)
	go func() { finished <- s.openLoop(service.target, load) }()
	// The last sample falls before the load ends.
	tick := time.NewTicker(load.span / (samples + 1))
	defer tick.Stop()
	var taken []figures
	for len(taken) < samples {
		select {
		case <-tick.C:
		case <-s.ctx.Done():
			return nil, s.ctx.Err()
		}
		f, err := sample()
		if err != nil {
			return nil, err
		}
		taken = append(taken, f)
		fmt.Fprintf(s.log, "sample %d: %s\n", len(taken), f)
	}
	f := figures{"offered_per_s": load.rate, "approved_pct": percent(<-finished, approved)}
	last := median(taken[samples*2/3:])
	for name, value := range median(taken[:samples/3]) {
		f["early_"+name], f["late_"+name] = value, last[name]
	}
	return f, nil
}

func (b *bench) backlog() []trial {
	return []trial{{name: "all-on-holds", run: func(s *session) (figures, error) {
		l, err := s.ledger(b.Settled)
		if err != nil {
			return nil, err
		}
		peak, err := s.debit(l, loop{connections: defaultConnections, next: newPayment})
		if err == nil {
			err = l.SetSwitches(s.ctx, "benchmark", "rollout.hold-capture-percent=100")
		}
		if err != nil {
			return nil, err
		}
		service, err := s.serve(l, fastWallet, widePermits)
		if err != nil {
			return nil, err
		}
		f, err := s.watch(service, step{peak[rate] / 2, b.BacklogFor}, func() (figures, error) {
			n, err := s.queryNumber(service.db, "SELECT count(*) FROM payment WHERE queue = 'work'")
			return figures{"backlog": n}, err
		})
		if err != nil {
			return nil, err
		}
		captured, err := s.queryNumber(service.db, "SELECT count(*) FROM payment WHERE state = 'CAPTURED'")
		f["captured_per_s"] = captured / b.BacklogFor.Seconds()
		return f, err
	}}}
}

// recoveredLatency is how fast a payment must be approved for the service to count as recovered.
const recoveredLatency = 5 * slowWalletLatency

// overload offers three times what the default permits could carry if they never
// idled, and then half of the peak that it measured beforehand.
func (b *bench) overload() []trial {
	return []trial{{name: "3x", run: func(s *session) (figures, error) {
		defaults, err := settings.Parse(nil)
		if err != nil {
			return nil, err
		}
		l, err := s.ledger(b.Settled)
		if err != nil {
			return nil, err
		}
		service, err := s.serve(l, slowWallet)
		if err != nil {
			return nil, err
		}
		// A quarter more tills than permits keeps every permit in use while some tills wait for commits.
		peak, err := s.closedLoop(service.target, loop{connections: defaults.DecisionPermits * 5 / 4, next: newPayment})
		if err != nil {
			return nil, err
		}
		capacity := float64(defaults.DecisionPermits) / slowWalletLatency.Seconds()
		offered := 3 * capacity
		outcomes := s.openLoop(service.target, step{offered, b.OverloadFor}, step{peak.figures[rate] / 2, min(b.OverloadFor, 10*time.Second)})
		end := slices.IndexFunc(outcomes, func(o outcome) bool { return o.planned >= b.OverloadFor })
		during := outcomes[:end]
		var recovery time.Duration // until the last payment that was declined or slow
		for _, o := range outcomes[end:] {
			if !o.approved || o.took > recoveredLatency {
				recovery = o.planned - b.OverloadFor
			}
		}
		memory, err := service.memory()
		approvals := offered * percent(during, approved) / 100
		return figures{
			"capacity_per_s": capacity, "peak_per_s": peak.figures[rate],
			"offered_per_s": offered, "approved_per_s": approvals, "approved_of_peak_pct": 100 * approvals / peak.figures[rate],
			"answered_in_3s_pct": percent(during, func(o outcome) bool { return o.status != 0 && o.took <= history.Patience }),
			"decided_in_3s_pct":  percent(during, func(o outcome) bool { return o.status == http.StatusCreated && o.took <= history.Patience }),
			"peak_rss_mib":       float64(memory.VmHWM) / mib, "recovery_s": recovery.Seconds(),
		}, err
	}}}
}

func (s service) memory() (procfs.ProcStatus, error) {
	process, err := procfs.NewProc(s.Pid())
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("read the service's memory, which needs Linux: %w", err)
	}
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return process.NewStatus()
}

func (b *bench) soak() []trial {
	return []trial{{name: "half-on-holds", once: true, run: func(s *session) (figures, error) {
		l, err := s.ledger(b.Settled, "rollout.hold-capture-percent=50")
		if err != nil {
			return nil, err
		}
		service, err := s.serve(l, fastWallet, widePermits, map[string]string{"outbox-url": s.stubURL + sink})
		if err != nil {
			return nil, err
		}
		var before runtimeMetrics
		return s.watch(service, step{b.SoakRate, b.SoakFor}, func() (figures, error) {
			now, err := s.runtimeMetrics(service)
			memory, memoryErr := service.memory()
			claimMillis := 1000 * (now.claimSeconds - before.claimSeconds) / max(1, now.claims-before.claims)
			before = now
			return figures{"rss_mib": float64(memory.VmRSS) / mib, "goroutines": now.goroutines, "claim_ms": claimMillis}, errors.Join(err, memoryErr)
		})
	}}}
}

type runtimeMetrics struct{ goroutines, claims, claimSeconds float64 }

func (s *session) runtimeMetrics(service service) (v runtimeMetrics, err error) {
	page, err := process.Get(s.ctx, "http://"+service.Ops+"/metrics")
	if err != nil {
		return v, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(page))
	if err != nil {
		return v, err
	}
	for _, m := range families["go_goroutines"].GetMetric() {
		v.goroutines = m.GetGauge().GetValue()
	}
	for _, m := range families["safeledger_ledger_call_seconds"].GetMetric() {
		if m.GetLabel()[0].GetValue() == "claim" {
			v.claims, v.claimSeconds = float64(m.GetHistogram().GetSampleCount()), m.GetHistogram().GetSampleSum()
		}
	}
	if v.goroutines == 0 || v.claims == 0 {
		return v, errors.New("the service's metrics show no goroutines or no claims")
	}
	return v, nil
}
