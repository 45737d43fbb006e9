package resilience

import (
	"slices"
	"time"
)

// mark is how one call went.
type mark struct{ failed, slow bool }

func (m mark) bad() bool { return m.failed || m.slow }

// callWindow is a ring of the latest calls.
type callWindow struct {
	marks          []mark
	calls          int
	failures, slow int
}

// add records a call, and reports whether the window now says to open the breaker.
func (w *callWindow) add(m mark, policy BreakerPolicy) bool {
	slot := &w.marks[w.calls%len(w.marks)]
	w.failures += oneIf(m.failed) - oneIf(slot.failed)
	w.slow += oneIf(m.slow) - oneIf(slot.slow)
	*slot = m
	w.calls++
	seen := min(w.calls, len(w.marks))
	// A good call never opens it: that would punish a wallet for having recovered.
	tooManyFailed := m.failed && 100*w.failures >= seen*policy.FailurePercent
	tooManySlow := m.slow && 100*w.slow >= seen*policy.SlowPercent
	return seen >= policy.MinCalls && (tooManyFailed || tooManySlow)
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// accountsRemembered bounds every list of accounts that a breaker keeps.
const accountsRemembered = 20

// sighting is an account's latest call.
type sighting struct {
	account string
	at      time.Time
	bad     bool
}

// recentAccounts has one sighting for each of the accounts seen last, oldest first.
type recentAccounts []sighting

func (r *recentAccounts) see(account string, bad bool) {
	others := r.without(account)
	if len(others) == accountsRemembered {
		others = slices.Delete(others, 0, 1)
	}
	others = append(others, sighting{account, time.Now(), bad})
	*r = others
}

func (r recentAccounts) without(account string) recentAccounts {
	return slices.DeleteFunc(r, func(s sighting) bool { return s.account == account })
}

// since lists the sightings of the last period.
func (r recentAccounts) since(period time.Duration) recentAccounts {
	for len(r) > 0 && time.Since(r[0].at) > period {
		r = r[1:]
	}
	return r
}

// failing lists the accounts whose latest call was bad.
func (r recentAccounts) failing() (accounts []string) {
	for _, s := range r {
		if s.bad {
			accounts = append(accounts, s.account)
		}
	}
	return accounts
}
