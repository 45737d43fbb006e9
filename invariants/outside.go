package invariants

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/scenarios/fault"
)

// WalletKeepsItsWord is the check that a team's own wallet did what it answered. Only runs against
// such a wallet have it. If it fails, the journal that the other checks read is untrue.
const WalletKeepsItsWord = "wallet-keeps-its-word"

// outsideChecks compares a journal that was kept in front of a wallet with that wallet's lookups and balances.
func outsideChecks(e *evidence) []verdict.Check {
	if !e.Wallet.FromOutside() {
		return nil
	}
	w := wordsOf(e)
	for _, seen := range e.Wallet.Sightings {
		w.checkSighting(seen)
	}
	for i := range e.Wallet.Journal {
		w.checkAnswer(&e.Wallet.Journal[i])
	}
	for _, account := range e.Wallet.Accounts {
		w.checkFunds(account)
	}
	return []verdict.Check{w.Check}
}

// words are a wallet's answers, by the reference that they were about.
type words struct {
	findings
	e        *evidence
	walletNo map[string]string
	about    map[[2]string][]*history.Entry // by account and reference
}

func wordsOf(e *evidence) *words {
	w := &words{e: e, walletNo: map[string]string{}, about: map[[2]string][]*history.Entry{}}
	w.Check = verdict.Check{Name: WalletKeepsItsWord, Verdict: verdict.Pass}
	for _, alias := range e.Wallet.Aliases {
		w.walletNo[alias.No] = alias.WalletNo
	}
	for i := range e.Wallet.Journal {
		entry := &e.Wallet.Journal[i]
		key := [2]string{entry.Account, entry.Reference}
		w.about[key] = append(w.about[key], entry)
	}
	return w
}

// applied is the entry by which the wallet said that it did one of ops under a reference, or nil.
func (w *words) applied(account, reference string, ops ...string) *history.Entry {
	return (&caseFile{entries: w.about[[2]string{account, reference}]}).moved(ops...)
}

// broken records a broken word, with every call about its reference as the evidence.
func (w *words) broken(account, reference, format string, args ...any) {
	w.blame(w.e.byID[strings.TrimPrefix(reference, "rev-")], "account %s, reference %s: %s", w.walletNo[account], reference, fmt.Sprintf(format, args...))
	if w.Violated > shown {
		return
	}
	var calls []string
	for _, entry := range w.about[[2]string{account, reference}] {
		calls = append(calls, fmt.Sprintf("%.3fs %s %s", entry.At.Seconds(), entry.Op, entry.Result))
	}
	w.Violations[len(w.Violations)-1].Evidence = strings.Join(calls, "\n")
}

func (w *words) checkSighting(seen history.Sighting) {
	w.Examined++
	broken := func(format string, args ...any) { w.broken(seen.Account, seen.Reference, format, args...) }
	switch said := w.applied(seen.Account, seen.Reference, seen.Op); {
	case said == nil && seen.ID == "":
	case said == nil:
		broken("the wallet answered %s to a %s of %d, and yet its lookup shows it", w.answers(seen), seen.Op, seen.Amount)
	case seen.ID == "":
		broken("the wallet accepted a %s of %d, and its lookup shows none", seen.Op, said.Amount)
	case said.ID != seen.ID || said.Amount != seen.Amount || said.Currency != seen.Currency:
		broken("the wallet accepted %d %s as %s, and its lookup shows %d %s as %s", said.Amount, said.Currency, said.ID, seen.Amount, seen.Currency, seen.ID)
	case seen.Op == history.OpHold:
		status := "HELD"
		if end := w.applied(seen.Account, seen.Reference, history.OpCapture, history.OpRelease, history.OpExpire); end != nil {
			status = map[string]string{history.OpCapture: "CAPTURED", history.OpRelease: "RELEASED", history.OpExpire: "EXPIRED"}[end.Op]
		}
		if seen.Status != status {
			broken("by the wallet's answers the hold is %s, and by its lookup %s", status, seen.Status)
		}
	}
}

// answers lists the results of the calls that asked for what was seen.
func (w *words) answers(seen history.Sighting) string {
	var results []string
	for _, entry := range w.about[[2]string{seen.Account, seen.Reference}] {
		if entry.Op == seen.Op && entry.Result != history.Dropped && !slices.Contains(results, entry.Result) {
			results = append(results, entry.Result)
		}
	}
	return strings.Join(results, " and ")
}

// checkAnswer compares one answer with the wallet's other answers about the same reference.
func (w *words) checkAnswer(entry *history.Entry) {
	switch account, reference := entry.Account, entry.Reference; {
	case entry.Result == history.Repeated && entry.Op != history.OpRelease:
		if w.Examined++; w.applied(account, reference, entry.Op) == nil {
			w.broken(account, reference, "the wallet called a %s a repeat, though it had accepted none", entry.Op)
		}
	case entry.Result == history.Applied:
		if w.Examined++; w.applied(account, reference, entry.Op) != entry {
			w.broken(account, reference, "the wallet accepted the same %s twice", entry.Op)
		}
	case entry.Op == history.OpLookup && (entry.Result == history.NotFound || entry.Result == "HOLD_NOT_FOUND"):
		// Of a call that got no clear answer, nobody knows when it took effect.
		taken := w.applied(account, reference, history.OpDebit, history.OpHold)
		if w.Examined++; taken != nil && !taken.Unclear && taken.At < entry.ReceivedAt && !w.e.struckByKind(entry, fault.WalletForget) {
			w.broken(account, reference, "a lookup showed nothing after the wallet had accepted the %s", taken.Op)
		}
	}
}

// checkFunds adds up an account's journal. The order of calls that overlap is unknown, so an overdraft
// counts only if it remains with money coming in as early, and going out as late, as it can have.
func (w *words) checkFunds(account history.Account) {
	w.Examined++
	type change struct {
		at        history.Time
		available int64
	}
	var changes []change
	balance, held := account.Opening, int64(0)
	for i := range w.e.Wallet.Journal {
		entry := &w.e.Wallet.Journal[i]
		if entry.Result != history.Applied || w.walletNo[entry.Account] != account.No {
			continue
		}
		switch n := entry.Amount; entry.Op {
		case history.OpDebit, history.OpLegacy:
			balance, changes = balance-n, append(changes, change{entry.At, -n})
		case history.OpCredit, history.OpTopUp:
			balance, changes = balance+n, append(changes, change{entry.ReceivedAt, n})
		case history.OpHold:
			if held += n; w.applied(entry.Account, entry.Reference, history.OpExpire) == nil { // The moment of an expiry is not known.
				changes = append(changes, change{entry.At, -n})
			}
		case history.OpCapture:
			balance, held = balance-n, held-n
		case history.OpRelease:
			held, changes = held-n, append(changes, change{w.firstAsked(entry), n})
		case history.OpExpire:
			held -= n
		}
	}
	if balance != account.Closing || held != account.Held {
		w.blame(nil, "account %s: by the wallet's answers it has a balance of %d with %d held, and the wallet shows %d with %d held",
			account.No, balance, held, account.Closing, account.Held)
		return
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	available := account.Opening
	for _, c := range changes {
		if available += c.available; available < 0 {
			w.blame(nil, "account %s: by %.3fs the wallet had accepted %d more than was available", account.No, c.at.Seconds(), -available)
			return
		}
	}
}

// firstAsked is when the first copy of a call arrived. The answer to a repeat does not show which copy took effect.
func (w *words) firstAsked(call *history.Entry) history.Time {
	first := call.ReceivedAt
	for _, entry := range w.about[[2]string{call.Account, call.Reference}] {
		if entry.Op == call.Op {
			first = min(first, entry.ReceivedAt)
		}
	}
	return first
}
