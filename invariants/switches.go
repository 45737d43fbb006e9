package invariants

import (
	"hash/crc32"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// switchLag is how long an instance may act on switches that have changed.
const switchLag = 5 * time.Second

func killSwitch(e *evidence, f *findings) {
	if !slices.ContainsFunc(e.Ledger.Switches, func(s history.SwitchChange) bool { return s.HoldPercent > 0 }) &&
		!slices.ContainsFunc(e.cases, func(c caseFile) bool { return c.Mode == "HOLD_CAPTURE" }) {
		return
	}
	stuck := e.surelyStuck()
	e.each(f, (*caseFile).stored, func(c *caseFile) {
		onHolds := func(s history.SwitchChange) bool { return !s.KillSwitch && c.cohort() < s.HoldPercent }
		if c.Mode == "DIRECT_DEBIT" && !c.tombstone() && e.exact() && !c.anyDecider(func(c *caseFile, x *history.Exchange) bool {
			known := e.switchesKnown(x.Instance, x.SentAt, c.CreatedAt)
			return slices.ContainsFunc(known, func(s history.SwitchChange) bool { return !onHolds(s) }) || e.holdsAtRisk(c, x)
		}) {
			f.blame(c, "went to direct debit, though the switches put account %s on holds and nothing threatened a hold", c.Account)
		}
		if c.Mode != "HOLD_CAPTURE" && c.moved(history.OpHold) == nil {
			return
		}
		if (c.State == "HELD" || c.State == "CAPTURING") && !e.unfinished(c) {
			f.blame(c, "its hold never ended")
		}
		if stuck[c.Account].overlap(c.sale.PlannedAt, c.sale.PlannedAt) && stuck[c.Account].overlap(c.CreatedAt, c.CreatedAt) {
			f.blame(c, "routed to holds, though a capture on its account had kept failing for over 5 s")
		}
		if !slices.ContainsFunc(e.switchesDuring(c.sale.PlannedAt-switchLag, c.CreatedAt), onHolds) {
			f.blame(c, "routed to holds, though for over 5 s the switches had sent account %s to direct debit", c.Account)
		}
	})
}

// surelyStuck is, by account, when every instance must have known of a capture that had failed three times.
func (e *evidence) surelyStuck() map[string]spans {
	const stuckAttempts = 3
	stuck := map[string]spans{}
	for i := 0; i < len(e.cases) && e.exact() && len(e.Faults) > 0; i++ {
		c := &e.cases[i]
		if c.entered("HELD") == nil || len(c.entries) <= stuckAttempts {
			continue
		}
		failures, until := 0, c.lastCallAt()
		if len(c.events) > 1 {
			until = c.events[1].At
		}
		for call := range c.workersCalls {
			if call.Op != history.OpCapture || !unanswered(call) || call.Result == "RATE_LIMITED" {
				continue
			}
			known := call.ReceivedAt + e.more.AsyncCall + switchLag
			if failures++; failures == stuckAttempts && known < until && e.undisturbed(c, c.CreatedAt, until) {
				stuck[c.Account] = append(stuck[c.Account], history.Window{From: known, To: until})
			}
		}
	}
	for account, s := range stuck {
		stuck[account] = s.merged()
	}
	return stuck
}

// cohort is the percentage above which the payment's account is on holds.
func (c *caseFile) cohort() int { return int(crc32.ChecksumIEEE([]byte(c.Account)) % 100) }

// switchesKnown lists the settings that an instance may have gone by during a span. It reads them
// regularly, so they are older only if faults hit its readings. An instance that has none goes by the defaults.
func (e *evidence) switchesKnown(instance int, from, to history.Time) []history.SwitchChange {
	if e.disturbed(instance, history.CallSync).overlap(from-e.more.SwitchesEvery-e.allowance(), to) {
		return []history.SwitchChange{{}}
	}
	from -= e.more.SwitchesEvery + 2*e.allowance()
	known := e.switchesDuring(from, to)
	if len(known) == 0 || known[0].At > max(from, -slack) {
		return append(slices.Clip(known), history.SwitchChange{})
	}
	return known
}

// holdsAtRisk reports whether holds were failing on a request's instance, or captures were failing or waiting.
func (e *evidence) holdsAtRisk(c *caseFile, x *history.Exchange) bool {
	holds := e.gate(x.Instance, history.OpHold)
	from := x.SentAt - e.more.SwitchesEvery - 2*e.allowance()
	return e.mayTurnAway(holds, c.Account, x.SentAt, c.CreatedAt) || holds.pauses.cover(c.Account, x.SentAt, c.CreatedAt) ||
		e.obstacleIndex().breakers[history.OpCapture].cover(c.Account, from, c.CreatedAt) || e.captureTroubles().cover(c.Account, from, c.CreatedAt)
}

// captureTroubles are the periods in which an account had a capture that had failed and was still open, or more holds were open than the workers have permits.
func (e *evidence) captureTroubles() *bans {
	if e.troubledCaptures != nil {
		return e.troubledCaptures
	}
	var stuck []ban
	var open spans
	for i := range e.cases {
		c := &e.cases[i]
		if c.Mode != "HOLD_CAPTURE" && !c.stoodIn() {
			continue
		}
		life := history.Window{From: c.sale.PlannedAt, To: c.DecidedAt + e.allowance()}
		if c.entered("HELD") != nil {
			if life.To = atRest; len(c.events) > 1 {
				life.To = c.events[1].At + e.more.SwitchesEvery
			}
			if _, setbacks, _ := e.ownObstacles(c); len(setbacks) > 0 || e.obstacleIndex().ledger.overlap(life.From, life.To) {
				stuck = append(stuck, ban{life, c.Account})
			}
		}
		for hit := range e.wideHits(0, life.From, life.To, fault.FreezesSender) {
			life.To = max(life.To, hit.To+e.Settings.ServerTotal)
		}
		open = append(open, life)
	}
	e.troubledCaptures = new(newBans(stuck, atRest))
	e.troubledCaptures.all = append(e.troubledCaptures.all, open.crowded(e.more.AsyncPermits+1)...).merged()
	return e.troubledCaptures
}

// switchesDuring lists the settings that were in force at some moment of a span.
func (e *evidence) switchesDuring(from, to history.Time) []history.SwitchChange {
	changes := e.Ledger.Switches
	for len(changes) > 1 && changes[1].At < from {
		changes = changes[1:]
	}
	for len(changes) > 0 && changes[len(changes)-1].At > to {
		changes = changes[:len(changes)-1]
	}
	return changes
}
