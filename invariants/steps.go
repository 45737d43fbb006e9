package invariants

import (
	"time"

	"safeledger/invariants/model"
)

// stepsKeepRules holds each recorded process to the model of an instance.
func stepsKeepRules(e *evidence, f *findings) {
	for i := range e.Processes {
		p := &e.Processes[i]
		compared, departure := model.Check(e.History, p)
		if f.Examined += compared; departure != nil {
			f.blame(e.byID[departure.PaymentID], "instance %d at %s: %s", p.Instance, departure.At.Round(time.Microsecond), departure.What)
			f.since(departure.At)
		}
	}
}
