package invariants

import (
	"cmp"
	"slices"
	"time"

	"safeledger/invariants/history"
	"safeledger/invariants/model"
	"safeledger/scenarios/fault"
)

const pruneEvery = time.Minute

// restorePruned puts back, from what the sink received, the events that retention has deleted from the ledger.
func (e *evidence) restorePruned() {
	for i := range e.Deliveries {
		d := &e.Deliveries[i]
		c := e.byID[d.PaymentID]
		if c == nil || !e.Detailed || d.At+e.more.EventRetention > e.EndedAt+slack {
			continue
		}
		at, kept := slices.BinarySearchFunc(c.events, d.Seq, func(event history.Event, seq int) int { return event.Seq - seq })
		if !kept {
			event := history.Event{PaymentID: c.ID, Seq: d.Seq, At: d.Body.Time, Type: d.Type, From: d.Body.From, To: d.Body.To}
			c.events, c.pruned = slices.Insert(slices.Clip(c.events), at, event), c.pruned+1
		}
	}
}

// checkDeliveries compares what the sink received with the ledger's events.
func (e *evidence) checkDeliveries(f *findings) {
	// arrivals are the times at which each of a payment's events first reached the sink.
	arrivals := make(map[*caseFile][]history.Time, len(e.cases))
	for i := range e.Deliveries {
		d := &e.Deliveries[i]
		c := e.byID[d.PaymentID]
		switch reached := len(arrivals[c]); {
		case c == nil || d.Seq < 1 || d.Seq > len(c.events) || c.events[d.Seq-1].Type != d.Type:
			f.blame(c, "the sink received %s number %d of %s, which the ledger never committed", d.Type, d.Seq, d.PaymentID)
		case e.Detailed && d.Body != e.bodyOf(c, d):
			f.blame(c, "event %d says %+v, and the ledger and the journal %+v", d.Seq, d.Body, e.bodyOf(c, d))
		case d.Seq > reached+1:
			f.blame(c, "the sink received event %d before event %d", d.Seq, reached+1)
		case d.Seq > reached:
			arrivals[c] = append(arrivals[c], d.At)
		case e.exact() && !e.mayRepeat(c, arrivals[c][d.Seq-1], d.At):
			f.blame(c, "event %d was delivered again, though the sink had accepted it and no fault hit the relay", d.Seq)
		}
	}
	retryQueue := e.retryQueue()
	for i := range e.cases {
		c := &e.cases[i]
		if reached := len(arrivals[c]); reached < len(c.events) && !e.sinkNeverTakes(c) {
			f.blame(c, "the sink never received event %d, %s", reached+1, c.events[reached].Type)
		} else if e.Detailed {
			e.checkRelayPace(c, arrivals[c], retryQueue, f)
		}
	}
}

// retryQueue is how long a refused event may wait for its turn. While the sink takes nothing, a round tries only a few again.
func (e *evidence) retryQueue() time.Duration {
	const retriesPerRound = 64
	refused := map[string]bool{}
	for _, hit := range e.hitsOn[history.CallSink] {
		refused[hit.PaymentID] = true
	}
	return time.Duration(len(refused)/retriesPerRound) * (2*time.Second + e.more.PollEvery)
}

// bodyOf is what a delivery must say. A real world may run an earlier release, whose events name no movements.
func (e *evidence) bodyOf(c *caseFile, d *history.Delivery) history.EventBody {
	event := c.events[d.Seq-1]
	body := history.EventBody{Money: c.money(), Time: event.At, Scope: c.Scope, Key: c.Key, Mode: c.Mode, From: event.From, To: event.To, Reason: c.Reason}
	if e.exact() || d.Body.WalletID+d.Body.CreditID != "" {
		body.WalletID, body.CreditID = c.movementsOf(event)
	}
	return body
}

// movementsOf is the wallet's ids of what an event announces, by the journal.
func (c *caseFile) movementsOf(event history.Event) (walletID, creditID string) {
	hold, debit := c.moved(history.OpHold), c.moved(history.OpDebit)
	switch credit := c.moved(history.OpCredit); {
	case event.To == "HELD" || event.To == "CAPTURED":
		return idOf(hold), ""
	case event.To == "DEBITED" || event.Type == driftEvent:
		return idOf(cmp.Or(debit, hold)), ""
	case event.To != "REVERSED" || event.Seq < len(c.events): // A closure on absence names nothing.
	case credit != nil:
		return idOf(cmp.Or(debit, hold)), credit.ID
	case c.WalletID != "": // The ledger knew of the hold.
		return idOf(hold), ""
	}
	return "", ""
}

func (e *evidence) relayDisturbed() spans {
	return e.disturbed(0, history.CallUndelivered, history.CallDelivered)
}

// mayRepeat reports whether a relay can have failed to learn or to record that an event was accepted.
func (e *evidence) mayRepeat(c *caseFile, first, again history.Time) bool {
	return e.relayDisturbed().overlap(first-model.RelayLease-model.PublishWait, again) ||
		slices.ContainsFunc(c.hits, func(hit *history.Hit) bool { return hit.Call == history.CallSink && hit.Delay > 0 })
}

// sinkNeverTakes reports whether a fault that never heals keeps a payment's events from the sink.
func (e *evidence) sinkNeverTakes(c *caseFile) bool {
	return slices.ContainsFunc(c.hits, func(hit *history.Hit) bool {
		return hit.Call == history.CallSink && hit.Error != "" && e.Faults[hit.Fault].Forever && e.kindOf(hit).Target() == fault.Neighbour
	}) || slices.ContainsFunc(e.Faults, func(f history.Fault) bool {
		return f.Forever && (f.Kind == fault.SinkOutage || f.Kind == fault.SinkThrottle || f.Kind == fault.SinkGone)
	})
}

// relayObstacles are the periods in which no event need move: the database or the whole sink is in trouble, or a lease must run out.
func (e *evidence) relayObstacles() spans {
	if e.relayBlocked != nil {
		return *e.relayBlocked
	}
	var s, slow spans
	for _, w := range e.relayDisturbed() {
		s.add(w.From, w.To+model.RelayLease+model.PublishWait)
	}
	for _, hit := range e.hitsOn[history.CallSink] {
		switch f := e.Faults[hit.Fault]; {
		case f.Kind == fault.SinkLatency:
			slow = append(slow, hit.Window)
		case f.Kind == fault.SinkRefuse, f.Forever && f.Instance != 0: // Other payments, or other instances, must get through.
		default:
			recorded := hit.To // A pause runs from when the ledger hears of it.
			if w, found := e.relayDisturbed().latestBefore(hit.To + e.sinkPause(hit)); found && w.To > hit.To {
				recorded = w.To + model.PublishWait
			}
			s.add(hit.From, recorded+e.sinkPause(hit)+time.Second)
		}
	}
	for hit := range e.wideHits(0, -atRest, atRest, fault.CutsOffNeighbours) {
		if !e.Faults[hit.Fault].Forever {
			s.add(hit.From, e.reach(hit).To+model.LongestBackoff)
		}
	}
	e.relayBlocked = new(append(s, slow.crowded(model.ThrottledLanes)...).merged())
	return *e.relayBlocked
}

// checkRelayPace requires each event to arrive promptly, to be tried again in time, and to be deleted in the end.
func (e *evidence) checkRelayPace(c *caseFile, arrivals []history.Time, retryQueue time.Duration, f *findings) {
	var own spans
	tries := 0
	for _, hit := range c.hits {
		if hit.Call != history.CallSink {
			continue
		}
		if tries++; e.relayDisturbed().overlap(0, hit.To+model.RelayLease) { // A failure whose record was not acknowledged counts more than once.
			tries += 5
		}
		own.add(hit.From, hit.To+retryQueue+max(model.PublishWait+time.Second, min(model.LongestBackoff, model.FirstBackoff<<min(tries, 5))))
	}
	prompt := e.more.PollEvery + time.Second
	if len(e.hitsOn[history.CallSink]) > 0 || !e.exact() { // A relay may rest, and finish a round of other events first.
		prompt += model.PublishWait
	}
	ready := -atRest
	for i, event := range c.events {
		arrived := e.EndedAt
		if i < len(arrivals) {
			arrived = arrivals[i]
		}
		if ready = max(ready, event.At); arrived-ready > prompt {
			if since, idle := firstGap(ready, arrived, func(history.Time) history.Time { return prompt }, own.merged(), e.relayObstacles()); idle {
				e.blameUnlessStarved(f, c, since, arrived, "event %d waited from %s with nothing in its way", event.Seq, since.Round(time.Millisecond))
			}
		}
		ready = arrived
	}
	settled := c.Queue == "" && c.Exposure == "" // A stand-in's events are kept for good.
	if due := max(ready+e.more.EventRetention, c.ChangedAt, c.ReleasedAt, c.lastCallAt()) + model.PublishWait; settled && c.pruned < len(c.events) && e.exact() &&
		due+2*pruneEvery < e.EndedAt && len(e.Commands) == 0 && !e.disturbed(0, history.CallPrune, history.CallDelivered).overlap(ready, e.EndedAt) && !e.hindered(c, ready, e.EndedAt) {
		f.blame(c, "its events were kept long past --event-retention")
	}
}

func (c *caseFile) lastCallAt() history.Time {
	if len(c.entries) == 0 {
		return 0
	}
	return c.entries[len(c.entries)-1].At
}

// sinkPause is how long the sink's answer to a delivery asks the relay to send nothing.
func (e *evidence) sinkPause(hit *history.Hit) time.Duration {
	switch kind := e.kindOf(hit); {
	case hit.Error != history.Refused:
	case kind == fault.SinkGone:
		return model.GonePause
	case kind == fault.SinkThrottle:
		return hit.Delay
	}
	return 0
}
