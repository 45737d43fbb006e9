package scenarios

import (
	"slices"
	"strings"

	"safeledger/internal/yamlfile"
	"safeledger/scenarios/fault"
)

// neighbours are the optional services that a scenario can run with.
var neighbours = []string{"fraud", "notify", "sink"}

func (s *Scenario) completeFaults(list yamlfile.Field) {
	if len(s.Faults) == 0 {
		s.Faults = nil
		return
	}
	if len(s.Faults) > MaxFaults {
		list.Errorf("lists %d faults; the limit is %d", len(s.Faults), MaxFaults)
		return
	}
	var names []string
	for _, definition := range fault.Definitions() {
		names = append(names, string(definition.Kind))
	}
	hasClockOffset := false
	for i := range s.Faults {
		planned, f := &s.Faults[i], list.Item(i)
		if _, known := planned.Kind.Definition(); !known && kindMeant(planned.Kind) != "" {
			f.Key("fault").Errorf("%q is not known; did you mean %s?", planned.Kind, kindMeant(planned.Kind))
		}
		if !yamlfile.OneOf(f.Key("fault"), &planned.Kind, names...) {
			continue
		}
		definition, _ := planned.Kind.Definition()
		s.completeVarying(f, planned)
		planned.checkFields(f, definition)
		s.completeFault(f, planned, definition)
		if planned.On != nil {
			s.completeTrigger(f, planned, definition)
		}
		if definition.With != "" {
			s.With = subset(f, append(s.With, definition.With), neighbours)
		}
		if planned.Kind.Can(fault.LosesCommits) {
			s.checkAloneOnLedger(f, i)
		}
		if planned.Kind == fault.LedgerClockOffset {
			if hasClockOffset {
				f.Errorf("a run has one %s, constant throughout", planned.Kind)
			}
			hasClockOffset = true
		}
	}
	for i, planned := range s.Faults {
		follows := func(other Fault) bool { return other.Kind == fault.ServiceUpgrade && other.At < planned.At }
		if planned.Kind == fault.ServiceRollback && !slices.ContainsFunc(s.Faults, follows) {
			list.Item(i).Errorf("%s needs a %s before it", planned.Kind, fault.ServiceUpgrade)
		}
	}
}

// LosesCommits reports whether one of the faults takes the ledger back in time.
func (s *Scenario) LosesCommits() bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Kind.Can(fault.LosesCommits) })
}

// checkAloneOnLedger refuses, beside the ith fault, those that the harness's operator would have to redo or to wait out.
func (s *Scenario) checkAloneOnLedger(f yamlfile.Field, i int) {
	onServer := []fault.Kind{fault.LedgerRestart, fault.LedgerFailover, fault.LedgerReadOnly}
	for j, other := range s.Faults {
		byOperator := other.Kind.Target() == fault.Operator || other.Kind.Target() == fault.Switches
		if j != i && (byOperator || other.Kind.Can(fault.LosesCommits) || slices.Contains(onServer, other.Kind)) {
			f.Errorf("%s cannot share a run with fault %d, %s; give that a scenario of its own", s.Faults[i].Kind, j+1, other.Kind)
		}
	}
}

// checkFields refuses a field that the kind would ignore, and asks for one that it needs.
func (planned *Fault) checkFields(f yamlfile.Field, definition fault.Definition) {
	for _, field := range []struct {
		name  string
		given bool
	}{
		{"at", planned.At != 0}, {"on", planned.On != nil}, {"for", planned.For != 0}, {"share", planned.Share != 0},
		{"operation", planned.Operation != ""}, {"delay", planned.Delay != 0}, {"instance", planned.Instance != 0},
		{"account", planned.Account != 0}, {"rate", planned.Rate != 0}, {"set", len(planned.Set) > 0}, {"stall", planned.Stall != 0},
		{"forever", planned.Forever},
	} {
		switch {
		case !field.given && f.PartlyUnread(): // It may be the field that has the wrong name.
		case !field.given && slices.Contains(definition.Needs, field.name):
			f.Key(field.name).Errorf("is needed by %s", planned.Kind)
		case !field.given || slices.Contains(definition.Fields, field.name):
		case planned.Kind == fault.WalletOutage && (field.name == "share" || field.name == "operation"):
			f.Key(field.name).Errorf("%s refuses every connection; to fail some calls, use %s", planned.Kind, fault.WalletUnavailable)
		default:
			f.Key(field.name).Errorf("means nothing to %s, which takes %s", planned.Kind, strings.Join(definition.Fields, ", "))
		}
	}
}

func (s *Scenario) completeFault(f yamlfile.Field, planned *Fault, definition fault.Definition) {
	s.checkDuringTraffic(f.Key("at"), planned.At)
	yamlfile.Between(f.Key("for"), planned.For, 0, MaxDuration)
	if planned.For == 0 && f.Key("for").Written() {
		f.Key("for").Errorf("must be above 0; leave it out for a fault that lasts until the traffic ends")
	}
	s.checkForever(f.Key("forever"), planned)
	yamlfile.Between(f.Key("stall"), planned.Stall, 0, MaxDuration)
	if planned.Kind == fault.LedgerClockOffset {
		yamlfile.Between(f.Key("delay"), planned.Delay, -MaxDuration, MaxDuration)
	} else {
		yamlfile.Between(f.Key("delay"), planned.Delay, 0, MaxDuration)
	}
	yamlfile.Between(f.Key("instance"), planned.Instance, 0, max(s.Instances, 1))
	yamlfile.Between(f.Key("account"), planned.Account, 0, max(s.Accounts.Count, 1))
	yamlfile.Between(f.Key("rate"), planned.Rate, 0, MaxRate)
	if planned.Operation != "" {
		yamlfile.OneOf(f.Key("operation"), &planned.Operation, planned.Kind.Operations()...)
	}
	share := f.Key("share")
	switch {
	case planned.Kind == fault.WalletBlockAccount && planned.Account != 0:
		if planned.Share != 0 {
			share.Errorf("cannot stand beside account; give one of them")
		}
	case slices.Contains(definition.Fields, "share"):
		defaultAndRange(share, &planned.Share, 1, 0, 1)
		if planned.Share == 0 {
			share.Errorf("must be above 0%%: this fault would never strike")
		}
	}
}

// checkForever refuses a fault that would leave no instance to do the rest of the work.
func (s *Scenario) checkForever(f yamlfile.Field, planned *Fault) {
	if !planned.Forever {
		return
	}
	if planned.For != 0 || planned.On != nil {
		f.Errorf("cannot stand beside for or on: such a fault starts at a time and never ends")
	}
	if !planned.Kind.Target().Injected() {
		return
	}
	lost := map[int]bool{}
	for _, other := range s.Faults {
		if other.Forever && other.Instance != 0 {
			lost[other.Instance] = true
		}
	}
	if planned.Operation != "" {
		f.Errorf("cannot stand beside operation in a fault on the database")
	}
	if planned.Instance == 0 || len(lost) >= s.Instances {
		f.Errorf("needs an instance, and another instance that stays well")
	}
}

func (s *Scenario) completeTrigger(f yamlfile.Field, planned *Fault, definition fault.Definition) {
	on, trigger := f.Key("on"), planned.On
	if len(definition.Calls) == 0 {
		return
	}
	if planned.At != 0 || f.Key("at").Written() {
		on.Errorf("cannot stand beside at: a fault strikes at a time or on a call")
	}
	if len(s.Sales) == 0 {
		on.Errorf("needs a scenario that lists its sales")
	} else {
		yamlfile.Between(on.Key("sale"), trigger.Sale, 1, len(s.Sales))
	}
	if yamlfile.OneOf(on.Key("call"), &trigger.Call, fault.AllCalls...) && !slices.Contains(definition.Calls, trigger.Call) {
		on.Key("call").Errorf("%s cannot strike on %s; choose from %s", planned.Kind, trigger.Call, strings.Join(definition.Calls, ", "))
	}
	defaultAndRange(on.Key("nth"), &trigger.Nth, 1, 1, 1_000_000)
	yamlfile.Default(on.Key("when"), &trigger.When, "before")
	yamlfile.OneOf(on.Key("when"), &trigger.When, "before", "after")
	if definition.Target == fault.Instance {
		if planned.For == 0 {
			f.Key("for").Errorf("is needed: how long the instance that makes the call stays away")
		}
		if planned.Instance != 0 {
			f.Key("instance").Errorf("cannot stand beside on: the fault hits the instance that makes the call")
		}
	}
}
