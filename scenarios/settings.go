package scenarios

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"safeledger/internal/yamlfile"
	"safeledger/service/settings"
	"safeledger/service/switches"
)

var settingNames = sync.OnceValue(settings.Names)

// settingTypes is the Go type of each of the service's flags, by name.
var settingTypes = sync.OnceValue(func() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, name := range settingNames() {
		sameName := func(field string) bool { return strings.EqualFold(field, strings.ReplaceAll(name, "-", "")) }
		types[name] = reflect.TypeFor[string]() // A flag that is named unlike its field is passed on as written.
		if field, found := reflect.TypeFor[settings.Settings]().FieldByNameFunc(sameName); found {
			types[name] = field.Type
		}
	}
	return types
})

// settingValue reads a setting as any other field is read, and spells it as the service's flag needs.
func settingValue(name, text string) (string, error) {
	if strings.HasSuffix(name, "-percent") {
		text = strings.TrimSuffix(text, "%")
	}
	value, err := yamlfile.Respell(text, settingTypes()[name])
	if _, flagErr := strconv.ParseInt(text, 0, 64); err != nil && flagErr == nil && settingTypes()[name].Kind() == reflect.Int {
		return text, nil // The flags also take forms such as 0x100.
	}
	if name == "log-level" {
		value = strings.ToLower(value)
	}
	return value, err
}

// completeService checks the scenario's flags by the service's own rules.
func (s *Scenario) completeService(f yamlfile.Field) {
	written := s.Service
	s.Service = respell(f, written, settingNames(), settingValue)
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
	// Parsing is slow, so flags are tried one by one only to find the lines at fault.
	respell(f, written, settingNames(), func(name, _ string) (string, error) {
		_, flagErr := settings.Parse(map[string]string{name: s.Service[name]})
		if flagErr != nil && strings.HasPrefix(flagErr.Error(), "--"+name+":") {
			return "", flagErr
		}
		return s.Service[name], nil
	})
	if !f.Failed() {
		f.Errorf("%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
}

// switchValue checks a switch's value. The switches take every spelling that a field does.
func switchValue(name, text string) (string, error) {
	return text, new(switches.Switches).Set(name, text)
}

// completeSwitches applies the changes in order, since one may rely on an earlier one.
func (s *Scenario) completeSwitches(root yamlfile.Field) {
	var state switches.Switches
	stateKnown := true // After a bad change, later ones can be checked only one value at a time.
	apply := func(f yamlfile.Field, changes map[string]string) map[string]string {
		known := respell(f, changes, switches.Names(), switchValue)
		stateKnown = stateKnown && !f.Failed()
		if stateKnown {
			var err error
			if state, err = state.With(known); err != nil {
				f.Errorf("%v", err)
				stateKnown = false
			}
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
