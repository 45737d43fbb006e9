package invariants

import (
	"slices"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

func neighboursTold(e *evidence, f *findings) {
	posts := make(map[*caseFile][]*history.Post, len(e.Posts))
	for i := range e.Posts {
		post := &e.Posts[i]
		if c := e.byID[post.PaymentID]; c == nil || post.Money != c.money() {
			f.blame(c, "the %s request for %d %s from %s matches no payment", post.Call, post.Amount, post.Currency, post.Account)
		} else {
			posts[c] = append(posts[c], post)
		}
	}
	if !e.Detailed || !e.Fraud && !e.Notify {
		return
	}
	e.each(f, (*caseFile).stored, func(c *caseFile) {
		var screened, notified []history.Time
		for _, post := range posts[c] {
			if post.Call == history.CallFraud {
				screened = append(screened, post.At)
			} else {
				notified = append(notified, post.At)
			}
		}
		take := c.tillsCall(history.OpDebit, history.OpHold)
		switch {
		case len(screened) > 1 || len(notified) > 1:
			f.blame(c, "screened %d times and announced %d times", len(screened), len(notified))
		case len(notified) > 0 && (c.Reason != "" || c.State == "PENDING" || notified[0] < c.DecidedAt-slack):
			f.blame(c, "announced to the notifier, though it had not been approved")
		case e.Fraud && (take != nil || c.approved()) && (len(screened) == 0 || c.refusedBy(history.CallFraud)),
			e.Fraud && take != nil && take.ReceivedAt < screened[0]-slack:
			f.blame(c, "went ahead before the fraud service had allowed it")
		case e.Notify:
			e.checkNotified(c, len(notified) > 0, f)
		}
	})
}

func (c *caseFile) money() history.Money {
	return history.Money{Account: c.Account, Amount: c.Amount, Currency: c.Currency}
}

// refusedBy reports whether a neighbour answered a request about the payment with an error.
func (c *caseFile) refusedBy(call string) bool {
	return slices.ContainsFunc(c.hits, func(hit *history.Hit) bool { return hit.Call == call && hit.Error == history.Refused })
}

// checkNotified holds the Notified header to what the notifier saw, and requires a cause for an approval that it did not take.
func (e *evidence) checkNotified(c *caseFile, received bool, f *findings) {
	for i := range c.sale.Exchanges {
		x := &c.sale.Exchanges[i]
		said := x.Header("Notified")
		switch due := x == c.firstAnswer() && x.Status == "APPROVED"; {
		case due != (said != ""):
			f.blame(c, "a reply has the header Notified: %q; it belongs on the first answer to an approval, and nowhere else", said)
		case said == "true" && (!received || c.refusedBy(history.CallNotify)):
			f.blame(c, "the till was told that the notifier took the approval, and it did not")
		case said == "false" && !e.notifierFailed(c, x):
			e.blameUnlessStarved(f, c, x.SentAt, x.DoneAt, "its notification failed, and nothing explains that")
		}
	}
}

func (e *evidence) notifierFailed(c *caseFile, x *history.Exchange) bool {
	slow := e.timeLost(c, x, x.DoneAt, history.CallNotify)
	return c.refusedBy(history.CallNotify) || e.timeout(c, x, x.DoneAt-slow, e.more.NotifyCall) <= slow+e.allowance() ||
		slices.ContainsFunc(c.hits, func(hit *history.Hit) bool {
			return hit.Call == history.CallNotify && (e.kindOf(hit) != fault.NotifyLatency || hit.Delay >= e.more.NotifyCall)
		}) ||
		e.brokenWide(x.Instance, c.DecidedAt, x.DoneAt, fault.CutsOffNeighbours) ||
		len(e.inHand(e.loadIndex().byInstance[x.Instance], c.DecidedAt-slack, x.DoneAt)) > e.more.NotifyPermits
}
