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
			f.blameAt(e.byID[departure.PaymentID], departure.At, "instance %d at %s: %s", p.Instance, departure.At.Round(time.Microsecond), departure.What)
		}
	}
}
