package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"safeledger/scenarios/strict"
	"safeledger/service/settings"
	"safeledger/service/switches"
)

var settingNames = sync.OnceValue(settings.Names)

// completeService holds the scenario's flags to the service's own rules.
func (s *Scenario) completeService(f strict.Field) {
	written := s.Service
	s.Service = respell(f, written, settingNames(), func(_, _ string) error { return nil })
	if len(s.Service) == 0 {
		return
	}
	parsed, err := settings.Parse(s.Service)
	if err == nil {
		err = parsed.Validate()
	}
	if err == nil {
		return
	}
	// Parsing is slow, so flags are tried one by one only to find the guilty lines.
	readable := respell(f, written, settingNames(), func(name, value string) error {
		_, alone := settings.Parse(map[string]string{name: value})
		if alone != nil && strings.HasPrefix(alone.Error(), "--"+name+":") {
			return alone
		}
		return nil
	})
	if len(readable) == len(s.Service) {
		f.Errorf("%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
}

// completeSwitches plays the changes in order, since one may rely on an earlier one.
func (s *Scenario) completeSwitches(root strict.Field) {
	var state switches.Switches
	apply := func(f strict.Field, changes map[string]string) map[string]string {
		known := respell(f, changes, switches.Names(), new(switches.Switches).Set)
		var err error
		if state, err = state.With(known); err != nil && len(known) == len(changes) {
			f.Errorf("%v", err)
		}
		return known
	}
	s.Switches = apply(root.Key("switches"), s.Switches)
	order := make([]int, len(s.Faults))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.Faults[a].At, s.Faults[b].At) })
	for _, i := range order {
		s.Faults[i].Set = apply(root.Key("faults").Item(i).Key("set"), s.Faults[i].Set)
	}
}
