package invariants

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"safeledger/invariants/history"
)

// bans are the periods in which calls may be held back, for an account or for all.
type bans struct {
	byAccount map[string]spans
	all       spans
}

// ban is a reason to hold back an account's calls.
type ban struct {
	history.Window
	account string
}

// newBans extends a ban to everybody if more than a few accounts had one within a time before it.
func newBans(list []ban, memory time.Duration) bans {
	slices.SortFunc(list, func(a, b ban) int { return cmp.Compare(a.From, b.From) })
	b := bans{byAccount: map[string]spans{}}
	var longest []ban // for a few accounts, the ban that ends last; the latest end comes first
	for _, next := range list {
		b.byAccount[next.account] = append(b.byAccount[next.account], next.Window)
		own := next
		if at := slices.IndexFunc(longest, func(other ban) bool { return other.account == next.account }); at >= 0 {
			own.To = max(own.To, longest[at].To)
			longest = slices.Delete(longest, at, at+1)
		}
		if len(longest) >= fewAccounts && next.From-longest[fewAccounts-1].To <= memory {
			b.all = append(b.all, next.Window)
		}
		longest = append(longest, own)
		slices.SortStableFunc(longest, func(a, b ban) int { return cmp.Compare(b.To, a.To) })
		longest = longest[:min(len(longest), fewAccounts+1)]
	}
	for account, s := range b.byAccount {
		b.byAccount[account] = s.merged()
	}
	b.all = b.all.merged()
	return b
}

// sharedOnceBanned gives each account every later ban too. A breaker turns all its suspects away for as long as any of them fails.
func (b bans) sharedOnceBanned() bans {
	every := slices.Concat(slices.Collect(maps.Values(b.byAccount))...).merged()
	for account, own := range b.byAccount {
		b.byAccount[account] = every[sort.Search(len(every), func(i int) bool { return every[i].To >= own[0].From }):]
	}
	return b
}

func (b bans) cover(account string, from, to history.Time) bool {
	return b.all.overlap(from, to) || b.byAccount[account].overlap(from, to)
}
