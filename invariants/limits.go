package invariants

import (
	"slices"
	"time"

	"safeledger/invariants/history"
)

// standingGrain is how often, at most, the ledger notes that the wallet has approved an account again.
const standingGrain = time.Hour

// missedTruly reports whether a declined sale really missed the stand-in limit that the ledger names.
// own and total are the exposure of its account and its currency at that moment.
func (e *evidence) missedTruly(c *caseFile, sameAccount []*caseFile, own, total tally) bool {
	if c.Limit == "switched-off" { // An instance may go by its own copy of the switches.
		return c.anyDecider(func(c *caseFile, x *history.Exchange) bool {
			return slices.ContainsFunc(e.switchesKnown(x.Instance, c.CreatedAt, c.DecidedAt), func(s history.SwitchChange) bool { return !s.StandIn })
		})
	}
	// In a real world the limits are read a little before the time that the decision bears.
	inForce := e.switchesDuring(c.DecidedAt-e.blur(), c.DecidedAt+e.blur())
	anyLimits := func(missed func(history.SwitchChange) bool) bool { return slices.ContainsFunc(inForce, missed) }
	switch c.Limit {
	case "currency":
		return anyLimits(func(s history.SwitchChange) bool { return s.Currency != c.Currency })
	case "floor":
		return anyLimits(func(s history.SwitchChange) bool { return c.Amount > s.Floor })
	case "account-cap":
		return anyLimits(func(s history.SwitchChange) bool { return own.amount+c.Amount > s.AccountCap })
	case "account-count":
		return anyLimits(func(s history.SwitchChange) bool { return own.count+1 > s.AccountCount })
	case "global-cap":
		return anyLimits(func(s history.SwitchChange) bool { return total.amount+c.Amount > s.GlobalCap })
	case "unpaid-debt":
		return slices.ContainsFunc(sameAccount, func(other *caseFile) bool {
			if since, unpaid := other.unrecoveredThroughout(c.CreatedAt, c.DecidedAt); unpaid && e.forgiven(c, since+e.blur(), c.CreatedAt-e.blur()) {
				return false
			}
			return other.stoodIn() && slices.ContainsFunc(other.statesDuring(c.DecidedAt-e.blur(), c.DecidedAt+e.blur()), func(state string) bool {
				return state == "STANDIN_UNRECOVERED" || state == "REVERSAL_PENDING" && other.Exposure == "WRITTEN_OFF"
			})
		})
	}
	approved, refusedBy := e.standingAt(c, sameAccount)
	if c.Limit == "refused-account" {
		return refusedBy >= approved
	}
	return c.Limit == "unknown-account" && (approved < c.DecidedAt-e.Settings.KnownFor+standingGrain || refusedBy >= approved)
}

// standingAt is when the account's latest sale began that was surely approved before this one was decided,
// and the latest that the ledger can have noted a refusal of the account by then.
func (e *evidence) standingAt(c *caseFile, sameAccount []*caseFile) (approved, refusedBy history.Time) {
	approved, refusedBy = -atRest, -atRest-1
	for _, other := range sameAccount {
		if other.approved() && !other.stoodIn() && other.DecidedAt < c.DecidedAt-e.blur() && other.Currency == c.Currency {
			approved = max(approved, other.CreatedAt)
		}
		for _, entry := range other.entries {
			if !slices.Contains(endsStanding, entry.Result) || entry.At > c.DecidedAt {
				continue
			}
			noted := other.DecidedAt
			if entry.ReceivedAt > other.DecidedAt { // A worker looks before it commits.
				if noted = entry.At + e.more.AsyncCall + e.allowance(); e.hindered(other, entry.ReceivedAt, noted) {
					noted = c.DecidedAt
				}
			}
			refusedBy = max(refusedBy, noted+e.blur())
		}
	}
	return approved, refusedBy
}

// blur is how far apart two transactions' times must be to tell which saw the other.
func (e *evidence) blur() time.Duration {
	if e.exact() {
		return slack
	}
	return history.Patience
}
