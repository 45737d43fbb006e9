package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"safeledger/service/payment"
)

// Limits that keep arithmetic on settings far from overflow.
const (
	maxCount    = 1_000_000
	maxDuration = 10 * 365 * 24 * time.Hour
)

// Retry is the work queue's retry policy.
func (s Settings) Retry() payment.RetryPolicy {
	return payment.RetryPolicy{Base: s.BackoffBase, Max: s.BackoffMax, MaxAttempts: s.MaxAttempts, ReviveAfter: s.ReviveEvery}
}

// Validate returns every reason why the service must not start with s.
func (s Settings) Validate() error {
	if err := s.validateRanges(); err != nil {
		return err
	}
	var errs []error
	need := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	window := s.Retry().Window()
	need(s.HoldTTL > window+s.ReapEvery,
		"--hold-ttl %s must exceed the longest capture retry window, %s, plus --reap-every %s, or a hold can expire under a capture that is still retrying",
		s.HoldTTL, window, s.ReapEvery)
	need(s.HoldTTL%time.Second == 0, "--hold-ttl %s must be whole seconds", s.HoldTTL)
	need(s.RetryAfter%time.Second == 0, "--retry-after %s must be whole seconds", s.RetryAfter)
	need(s.ServerTotal > s.DeadlineReserve, "--server-total %s leaves no time beyond --deadline-reserve %s", s.ServerTotal, s.DeadlineReserve)
	need(s.ClaimLease > s.WalletAsyncCall, "--claim-lease %s must outlast one --wallet-async-call, %s", s.ClaimLease, s.WalletAsyncCall)
	need(s.BreakerMinCalls <= s.BreakerWindow, "--breaker-min-calls %d can never be reached in --breaker-window %d", s.BreakerMinCalls, s.BreakerWindow)
	need(s.BreakerFailurePercent <= 100 && s.BreakerSlowPercent <= 100, "--breaker-failure-percent and --breaker-slow-percent run from 1 to 100")
	need(s.BreakerOpen <= s.BreakerOpenMax, "--breaker-open %s exceeds --breaker-open-max %s", s.BreakerOpen, s.BreakerOpenMax)
	need(s.SwitchesEvery < SwitchesMaxAge, "--switches-every %s must be under %s, when switches count as stale", s.SwitchesEvery, SwitchesMaxAge)
	need(len(s.AuditAfter) > 0 && s.AuditAfter[0] > 0 && slices.IsSorted(s.AuditAfter) && slices.Max(s.AuditAfter) <= maxDuration,
		"--audit-after must list positive durations in rising order, such as 5m,1h,24h")
	return errors.Join(errs...)
}

func (s Settings) validateRanges() error {
	outOfRange := map[string]string{}
	for field, value := range reflect.ValueOf(s).Fields() {
		switch v := value.Interface().(type) {
		case int:
			if v < 1 || v > maxCount {
				outOfRange[field.Name] = fmt.Sprintf("%d must be from 1 to %d", v, maxCount)
			}
		case time.Duration:
			if mayBeZero := field.Name == "DrainGrace"; v < 0 || v > maxDuration || v < time.Millisecond && !mayBeZero {
				outOfRange[field.Name] = fmt.Sprintf("%s must be from 1ms to 10 years", v)
			}
		}
	}
	if len(outOfRange) == 0 {
		return nil
	}
	var errs []error
	flags := parser().Model.Flags // in the order of the fields
	for _, name := range slices.Sorted(maps.Keys(outOfRange)) {
		field, _ := reflect.TypeFor[Settings]().FieldByName(name)
		errs = append(errs, fmt.Errorf("--%s %s", flags[field.Index[0]].Name, outOfRange[name]))
	}
	return errors.Join(errs...)
}
