// Package switches holds the settings that change at run time, without a deploy.
package switches

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"safeledger/service/money"
)

// MaxCap bounds the stand-in limits, so that sums of them cannot overflow.
const MaxCap = 999_999_999_999_999

// Switches is every switch's value. The zero value is the default: direct debit, no stand-in.
type Switches struct {
	KillSwitch   bool   `json:"rollout.kill-switch"`
	HoldPercent  int64  `json:"rollout.hold-capture-percent"`
	StandIn      bool   `json:"standin.enabled"`
	Currency     string `json:"standin.currency"`
	Floor        int64  `json:"standin.floor"`
	AccountCap   int64  `json:"standin.account-cap"`
	AccountCount int64  `json:"standin.account-count"`
	GlobalCap    int64  `json:"standin.global-cap"`
}

// field ties a name to its place. Numbers run from 0 to limit.
type field struct {
	name  string
	value any
	limit int64
}

func (s *Switches) fields() []field {
	return []field{
		{"rollout.kill-switch", &s.KillSwitch, 0},
		{"rollout.hold-capture-percent", &s.HoldPercent, 100},
		{"standin.enabled", &s.StandIn, 0},
		{"standin.currency", &s.Currency, 0},
		{"standin.floor", &s.Floor, MaxCap},
		{"standin.account-cap", &s.AccountCap, MaxCap},
		{"standin.account-count", &s.AccountCount, 1_000_000},
		{"standin.global-cap", &s.GlobalCap, MaxCap},
	}
}

// Names lists the switches.
func Names() []string {
	var names []string
	for _, f := range new(Switches).fields() {
		names = append(names, f.name)
	}
	return names
}

// boolWords are the ways to write a switch that is on or off, in lower case.
var boolWords = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "on": true, "1": true,
	"false": false, "f": false, "no": false, "n": false, "off": false, "0": false,
}

// Set reads one switch from text, as people type it: 150_000, 50% or yes, with or without spaces around it.
func (s *Switches) Set(name, text string) error {
	at := slices.Index(Names(), name)
	if at < 0 {
		return fmt.Errorf("there is no switch %q; the switches are %s", name, strings.Join(Names(), ", "))
	}
	f := s.fields()[at]
	text = strings.TrimSpace(text)
	switch value := f.value.(type) {
	case *bool:
		on, known := boolWords[strings.ToLower(text)]
		if !known {
			return fmt.Errorf("%s must be true or false (or yes, no, on, off), not %q", name, text)
		}
		*value = on
	case *int64:
		digits := strings.ReplaceAll(text, "_", "")
		if strings.HasSuffix(name, "-percent") {
			digits = strings.TrimSpace(strings.TrimSuffix(digits, "%"))
		}
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil && strings.ContainsAny(text, ",.") {
			return fmt.Errorf("%s must be a whole number, and %q is ambiguous; write it with no comma or point, as in 2500 or 2_500", name, text)
		}
		if err != nil || n < 0 || n > f.limit {
			return fmt.Errorf("%s must be a whole number from 0 to %d, not %q", name, f.limit, text)
		}
		*value = n
	case *string:
		code := strings.ToUpper(text)
		if !money.InUse(code) {
			return fmt.Errorf("%s must be an ISO 4217 code such as EUR, not %q", name, text)
		}
		*value = code
	}
	return nil
}

// With is s after changes, or every reason why they cannot be made.
func (s Switches) With(changes map[string]string) (Switches, error) {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		errs = append(errs, s.Set(name, changes[name]))
	}
	if err := errors.Join(errs...); err != nil {
		return s, err
	}
	if s.StandIn && s.Currency == "" {
		return s, errors.New("standin.enabled needs standin.currency: the floor and the caps are amounts of one currency")
	}
	return s, nil
}

// Pairs is changes as NAME=VALUE words, in order of name.
func Pairs(changes map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		pairs = append(pairs, name+"="+strings.TrimSpace(changes[name]))
	}
	return strings.Join(pairs, " ")
}
