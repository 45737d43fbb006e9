package sim

import (
	"regexp"
	"sync"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// triggers counts each sale's calls, to strike those that a fault's `on` names.
type triggers struct {
	world   *world
	enabled bool // whether any fault has a trigger; if none has, calls are not counted

	mu     sync.Mutex
	sales  map[string]int // by payment id, and by hold id
	counts map[scenarios.Trigger]int
}

func newTriggers(w *world) *triggers {
	t := &triggers{world: w, sales: map[string]int{}, counts: map[scenarios.Trigger]int{}}
	for _, f := range w.Scenario.Faults {
		t.enabled = t.enabled || f.On != nil
	}
	return t
}

// noteID notes that id, of a payment or its hold, belongs to a sale.
func (t *triggers) noteID(id string, sale int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sales[id] = sale
}

// idPattern matches a payment's id, which is a UUID, or a hold's id in a path.
var idPattern = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|holds/[^/ ]+`)

// saleIn is the sale that some text, such as a wallet request, names by an id.
func (t *triggers) saleIn(text string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range idPattern.FindAllString(text, -1) {
		if sale := t.sales[id]; sale != 0 {
			return sale
		}
	}
	return 0
}

// triggered is the faults that one call triggers, by their index in the scenario.
type triggered struct {
	process *process
	faults  []int
}

// count notes one more call of a kind for a sale, and returns the faults that this call triggers.
func (t *triggers) count(p *process, sale int, call string) triggered {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := scenarios.Trigger{Sale: sale, Call: call}
	t.counts[key]++
	s := triggered{process: p}
	for i, f := range t.world.Scenario.Faults {
		if on := f.On; on != nil && on.Sale == sale && on.Call == call && on.Nth == t.counts[key] {
			s.faults = append(s.faults, i)
		}
	}
	return s
}

// fire starts the faults that are due at when, which is "before" or "after" the call's effect. It
// returns those that strike this call only, which the caller must apply.
func (s triggered) fire(when string) (thisCallOnly []int) {
	for _, i := range s.faults {
		f := &s.process.Scenario.Faults[i]
		// What a wallet does to one request is settled when the request arrives.
		due := f.On.When
		if f.For == 0 && f.Kind.Target() == fault.WalletRequests {
			due = "before"
		}
		if due == when && s.process.Trigger(i, s.process.instance) {
			thisCallOnly = append(thisCallOnly, i)
		}
	}
	return thisCallOnly
}
