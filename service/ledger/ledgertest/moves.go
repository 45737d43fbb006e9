package ledgertest

import (
	"time"

	"safeledger/service/ledger"
	"safeledger/service/payment"
	"safeledger/service/switches"
)

// Audits and Retries are short policies, so that a few steps reach their ends.
var (
	Audits  = []time.Duration{5 * time.Minute, time.Hour}
	Retries = payment.RetryPolicy{Base: time.Second, Max: 5 * time.Minute, MaxAttempts: 2, ReviveAfter: 5 * time.Minute}
)

var anHour = payment.HoldLife{Asked: time.Hour, Granted: time.Hour}

// EveryLane asks for up to limit items of any kind, in the order of payment.Lanes.
func EveryLane(limit int, lease time.Duration) ledger.Lease {
	all := ledger.Lease{Limit: limit, For: lease}
	for _, lane := range payment.Lanes {
		all.Lanes = append(all.Lanes, ledger.LaneLimit{Lane: lane, Limit: limit})
	}
	return all
}

// GoodStanding lets any sale in a currency stand in.
func GoodStanding(currency string) payment.Standing {
	const room = switches.MaxCap
	now := time.Unix(1e9, 0)
	return payment.Standing{Now: now, ApprovedAt: now, Switches: switches.Switches{
		StandIn: true, Currency: currency, Floor: room, AccountCap: room, AccountCount: room, GlobalCap: room,
	}}
}

// Moves lists every change that a request, a worker, a sweep or an operator
// could make to p as it stands, for property tests to draw from.
func Moves(p payment.Payment) []payment.Change {
	var moves []payment.Change
	quiet, early := &payment.Claim{Payment: p, WasQuiet: true}, &payment.Claim{Payment: p}
	switch {
	case p.State == payment.Pending:
		moves = append(moves, p.Approve("w-1", anHour), p.Approve("w-1", payment.HoldLife{Asked: time.Hour, Granted: time.Minute}), p.StandIn(GoodStanding(p.Currency), time.Hour), p.Abandon(payment.WalletTimeout),
			p.Decline(payment.AccountBlocked), p.Unavailable(payment.OverFloor))
	case p.Queue == payment.QueueDead:
		moves = append(moves, p.Revive())
	case p.Queue == payment.QueueAudit:
		moves = append(moves, p.Drift("w-late"), p.StillAbsent(Audits))
	case p.Queue == payment.NoQueue:
	case p.State == payment.Held:
		moves = append(moves, p.FailCapture())
	case p.State == payment.Capturing:
		moves = append(moves, p.Capture(), p.FailCapture())
	case p.Collecting() && p.OnHold():
		moves = append(moves, p.Capture(), p.DebitInstead())
	case p.State == payment.StandInApproved || p.Collecting():
		moves = append(moves, quiet.NotFound("INSUFFICIENT_FUNDS", Audits), early.NotFound("ACCOUNT_BLOCKED", Audits), p.Recover("w-2"))
	case p.Absent:
		moves = append(moves, p.Drift("w-late"), quiet.NotFound("", Audits))
	case p.WalletID == "":
		found := payment.Claim{Payment: p}
		found.WalletID, found.WasCaptured = "w-3", p.Mode == payment.HoldCapture
		moves = append(moves, quiet.NotFound("", Audits), early.NotFound("", Audits), found.Undo("c-1"), found.Renew(time.Minute))
	default:
		moves = append(moves, p.Undo("c-1"))
	}
	if claimable := p.Queue == payment.QueueWork || p.Queue == payment.QueueAudit; claimable && p.State != payment.Held {
		moves = append(moves, p.Retry(payment.Failure{Cause: "NO_REPLY", Sent: true}, Retries, 1_234_567_890),
			p.Retry(payment.Failure{Cause: "ACCOUNT_BLOCKED", Sent: true, Permanent: true}, Retries, 0))
	}
	if change, needed, _ := p.Reverse(); needed {
		moves = append(moves, change)
	}
	for _, rule := range []func() (payment.Change, error){p.Redrive, p.Close, p.WriteOff, p.Collect} {
		if change, err := rule(); err == nil {
			moves = append(moves, change)
		}
	}
	return moves
}
