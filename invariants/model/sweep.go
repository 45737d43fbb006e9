package model

import "safeledger/invariants/history"

// sweep is one turn of the sweeper, the reconciler, the reaper or retention. It goes on while its batches are full and get somewhere.
func (a *actor) sweep(call string) {
	for {
		scan := expect(a, a.Scans, call, "")
		a.sleepUntil(scan.To)
		if scan.Outcome != "" {
			a.logs(levelWarn, "")
			return
		}
		open, progressed := 0, call == history.CallPrune
		for _, item := range scan.Items {
			c, due := a.overdue(call, item)
			if !due {
				continue
			}
			open++
			a.start(a.now, func(committer *actor) {
				if committer.commitWork(item.PaymentID, c, call == history.ScanExpired) {
					progressed = true
					if a.logs(levelInfo, item.PaymentID); call == history.ScanStale {
						a.countDecision(c.Reason)
					}
				}
				if open--; open == 0 {
					a.wakeAt(a.now)
				}
			})
		}
		if open > 0 {
			a.sleepUntil(history.Never)
		}
		if !scan.Full || !progressed {
			return
		}
	}
}

// overdue is what becomes of a payment that a scan has found. A hold that the wallet cut short is left to its worker.
func (m *instance) overdue(call string, item history.Item) (c change, due bool) {
	switch call {
	case history.ScanStale:
		return abandoned, true
	case history.ScanDead:
		item.Queue = "work"
		return change{Row: item.Row, walletsWord: walletsWord{item.Known, item.WasCaptured}}, true
	}
	return change{Row: history.Row{State: "CAPTURE_FAILED"}}, !m.isShort(item.HoldLife)
}
