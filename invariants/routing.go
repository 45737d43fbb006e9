package invariants

import (
	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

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
		for j := range c.sale.Exchanges { // A request counts toward the backlog from its routing, also if it then stores nothing.
			if x := &c.sale.Exchanges[j]; x.Kind == history.Pay && x.Code == 0 {
				open.add(x.SentAt, x.SentAt+history.Patience)
			} else if x.Kind == history.PayChanged || x.Kind == history.Pay && x != c.firstAnswer() {
				open.add(x.SentAt, x.DoneAt)
			}
		}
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
