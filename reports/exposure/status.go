package exposure

import "safeledger/invariants/history"

// Status is what has become of a stand-in approval.
type Status int

// The statuses. Each approval has exactly one.
const (
	Recovered Status = iota
	Reversed
	Unrecovered
	WrittenOff
	Outstanding
)

func (s Status) String() string {
	return [...]string{"recovered", "reversed", "unrecovered", "written off", "outstanding"}[s]
}

// lastEventsBefore finds the last event before end of each stand-in that has changed since. A row
// holds only a payment's latest state, so only its events can say how it stood at end.
func lastEventsBefore(ledger *history.Ledger, end history.Time) map[string]*history.Event {
	last := map[string]*history.Event{}
	for i := range ledger.Payments {
		if p := &ledger.Payments[i]; p.Exposure != "" && p.ChangedAt >= end {
			last[p.ID] = nil
		}
	}
	for i := range ledger.Events {
		e := &ledger.Events[i]
		if _, wanted := last[e.PaymentID]; wanted && e.At < end && e.From != e.To {
			last[e.PaymentID] = e
		}
	}
	return last
}

// released reports whether a stand-in had stopped counting toward the caps before end.
func released(p *history.Payment, end history.Time) bool {
	return p.Exposure != "OPEN" && p.ReleasedAt < end
}

// lineAt is a stand-in as it stood at end. It uses nothing that can change afterwards. last is the
// payment's entry in lastEventsBefore.
func lineAt(p *history.Payment, end history.Time, last *history.Event) line {
	var state string
	var since history.Time
	if p.ChangedAt < end {
		state, since = p.State, p.ChangedAt
	} else if last != nil {
		state, since = last.To, last.At
	}
	writtenOff := released(p, end) && p.Exposure == "WRITTEN_OFF"
	switch {
	case state == "REVERSED":
		return line{p, Reversed, since}
	case state == "DEBITED" && writtenOff:
		return line{p, Recovered, since}
	case writtenOff:
		return line{p, WrittenOff, p.ReleasedAt}
	case released(p, end): // It was debited, though a refund may be under way.
		return line{p, Recovered, p.ReleasedAt}
	case state == "STANDIN_UNRECOVERED":
		return line{Payment: p, status: Unrecovered}
	}
	return line{Payment: p, status: Outstanding}
}
