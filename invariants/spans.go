package invariants

import (
	"cmp"
	"slices"
	"sort"

	"safeledger/invariants/history"
)

// spans are periods of time. Once merged, they are in order and do not touch.
type spans []history.Window

func (s *spans) add(from, to history.Time) { *s = append(*s, history.Window{From: from, To: to}) }

func (s spans) merged() (joined spans) {
	slices.SortFunc(s, func(a, b history.Window) int { return cmp.Compare(a.From, b.From) })
	for _, w := range s {
		if last := len(joined) - 1; last >= 0 && w.From <= joined[last].To {
			joined[last].To = max(joined[last].To, w.To)
		} else {
			joined = append(joined, w)
		}
	}
	return joined
}

// latestBefore is the last of the merged spans that begins by a time.
func (s spans) latestBefore(at history.Time) (history.Window, bool) {
	next := sort.Search(len(s), func(i int) bool { return s[i].From > at })
	if next == 0 {
		return history.Window{}, false
	}
	return s[next-1], true
}

func (s spans) overlap(from, to history.Time) bool {
	w, found := s.latestBefore(to)
	return found && w.To >= from
}

// crowded is when at least so many of some unmerged spans are on at once.
func (s spans) crowded(least int) (crowds spans) {
	starts, ends := make([]history.Time, len(s)), make([]history.Time, len(s))
	for i, w := range s {
		starts[i], ends[i] = w.From, w.To
	}
	slices.Sort(starts)
	slices.Sort(ends)
	// From the ith start, enough are on until all but least-1 of those that have begun are over.
	for i := least - 1; i < len(starts); i++ {
		if end := ends[i-least+1]; end >= starts[i] {
			crowds.add(starts[i], end)
		}
	}
	return crowds.merged()
}

// firstGap finds the first stretch from one time to another that none of the merged spans touches for
// longer than patience allows. It returns when that stretch began.
func firstGap(from, to history.Time, patience func(since history.Time) history.Time, all ...spans) (since history.Time, found bool) {
	for since = from; since+patience(since) < to; {
		reached := since
		for _, s := range all {
			if w, begun := s.latestBefore(since + patience(since)); begun {
				reached = max(reached, w.To)
			}
		}
		if reached == since {
			return since, true
		}
		since = reached
	}
	return 0, false
}
