package scenarios

import (
	"slices"
	"strings"

	"safeledger/scenarios/strict"
)

func (s *Scenario) completeFaults(list strict.Field) {
	if len(s.Faults) == 0 {
		s.Faults = nil
		return
	}
	if len(s.Faults) > MaxFaults {
		list.Errorf("lists %d faults; the limit is %d", len(s.Faults), MaxFaults)
		return
	}
	names := make([]string, len(kinds))
	for i, info := range kinds {
		names[i] = string(info.Kind)
	}
	offset := false
	for i := range s.Faults {
		fault, f := &s.Faults[i], list.Item(i)
		if !strict.OneOf(f.Key("fault"), &fault.Kind, names...) {
			continue
		}
		info, _ := fault.Kind.info()
		fault.checkFields(f, info)
		s.completeFault(f, fault, info)
		if fault.On != nil {
			s.completeTrigger(f, fault, info)
		}
		if info.With != "" {
			s.With = subset(f, append(s.With, info.With), neighbours)
		}
		if fault.Kind == LedgerClockOffset {
			if offset {
				f.Errorf("a run has one %s, constant throughout", fault.Kind)
			}
			offset = true
		}
	}
}

// checkFields refuses a field that the kind would ignore, and asks for one that it needs.
func (fault *Fault) checkFields(f strict.Field, info KindInfo) {
	for _, field := range []struct {
		name  string
		given bool
	}{
		{"at", fault.At != 0}, {"on", fault.On != nil}, {"for", fault.For != 0}, {"share", fault.Share != 0},
		{"operation", fault.Operation != ""}, {"delay", fault.Delay != 0}, {"instance", fault.Instance != 0},
		{"account", fault.Account != 0}, {"rate", fault.Rate != 0}, {"set", len(fault.Set) > 0}, {"stall", fault.Stall != 0},
	} {
		switch {
		case !field.given && slices.Contains(info.Needs, field.name):
			f.Key(field.name).Errorf("is needed by %s", fault.Kind)
		case !field.given || slices.Contains(info.Fields, field.name):
		case fault.Kind == WalletOutage && (field.name == "share" || field.name == "operation"):
			f.Key(field.name).Errorf("%s refuses every connection; to fail some calls, use %s", fault.Kind, WalletUnavailable)
		default:
			f.Key(field.name).Errorf("means nothing to %s, which takes %s", fault.Kind, strings.Join(info.Fields, ", "))
		}
	}
}

func (s *Scenario) completeFault(f strict.Field, fault *Fault, info KindInfo) {
	s.duringTraffic(f.Key("at"), fault.At)
	strict.Between(f.Key("for"), fault.For, 0, MaxDuration)
	if fault.For == 0 && f.Key("for").Written() {
		f.Key("for").Errorf("must be above 0; leave it out for a fault that lasts until the traffic ends")
	}
	strict.Between(f.Key("stall"), fault.Stall, 0, MaxDuration)
	if fault.Kind == LedgerClockOffset {
		strict.Between(f.Key("delay"), fault.Delay, -MaxDuration, MaxDuration)
	} else {
		strict.Between(f.Key("delay"), fault.Delay, 0, MaxDuration)
	}
	strict.Between(f.Key("instance"), fault.Instance, 0, max(s.Instances, 1))
	strict.Between(f.Key("account"), fault.Account, 0, max(s.Accounts.Count, 1))
	strict.Between(f.Key("rate"), fault.Rate, 0, MaxRate)
	if fault.Operation != "" {
		strict.OneOf(f.Key("operation"), &fault.Operation, WalletCalls...)
	}
	share := f.Key("share")
	switch {
	case fault.Kind == WalletBlockAccount && fault.Account != 0:
		if fault.Share != 0 {
			share.Errorf("cannot stand beside account; give one of them")
		}
	case slices.Contains(info.Fields, "share"):
		number(share, &fault.Share, 1, 0, 1)
		if fault.Share == 0 {
			share.Errorf("must be above 0%%: this fault would never strike")
		}
	}
}

func (s *Scenario) completeTrigger(f strict.Field, fault *Fault, info KindInfo) {
	on, trigger := f.Key("on"), fault.On
	if len(info.Calls) == 0 {
		return
	}
	if fault.At != 0 || f.Key("at").Written() {
		on.Errorf("cannot stand beside at: a fault strikes at a time or on a call")
	}
	if len(s.Sales) == 0 {
		on.Errorf("needs a scenario that lists its sales")
	} else {
		strict.Between(on.Key("sale"), trigger.Sale, 1, len(s.Sales))
	}
	if strict.OneOf(on.Key("call"), &trigger.Call, anyCall...) && !slices.Contains(info.Calls, trigger.Call) {
		on.Key("call").Errorf("%s cannot strike on %s; choose from %s", fault.Kind, trigger.Call, strings.Join(info.Calls, ", "))
	}
	number(on.Key("nth"), &trigger.Nth, 1, 1, 1_000_000)
	strict.Default(on.Key("when"), &trigger.When, "before")
	strict.OneOf(on.Key("when"), &trigger.When, "before", "after")
	if strings.HasPrefix(string(fault.Kind), "service.") {
		if fault.For == 0 {
			f.Key("for").Errorf("is needed: how long the instance that makes the call stays away")
		}
		if fault.Instance != 0 {
			f.Key("instance").Errorf("cannot stand beside on: the fault hits the instance that makes the call")
		}
	}
}
