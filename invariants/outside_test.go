package invariants_test

import (
	"slices"
	"strings"
	"testing"

	"safeledger/invariants"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
)

// honestWallet has had a debit of 60 and its refund, a captured hold of 70, and a debit that it turned away.
func honestWallet() history.Wallet {
	w := history.Wallet{
		Accounts: []history.Account{{No: "real", Currency: "EUR", Opening: 100, Closing: 30}},
		Aliases:  []history.Alias{{No: "A1", WalletNo: "real"}, {No: "A2", WalletNo: "real"}},
		Journal: []history.Entry{
			{Op: history.OpDebit, Result: history.Applied, Account: "A1", Reference: "d", Amount: 60, ID: "1"},
			{Op: history.OpLookup, Result: history.Found, Account: "A1", Reference: "d"},
			{Op: history.OpCredit, Result: history.Applied, Account: "A1", Reference: "rev-d", Amount: 60},
			{Op: history.OpHold, Result: history.Applied, Account: "A2", Reference: "h", Amount: 70, ID: "2"},
			{Op: history.OpCapture, Result: history.Applied, Account: "A2", Reference: "h", Amount: 70, ID: "2"},
			{Op: history.OpDebit, Result: "UNAVAILABLE", Account: "A1", Reference: "u", Amount: 5},
		},
		Sightings: []history.Sighting{
			{Op: history.OpDebit, Account: "A1", Reference: "d", ID: "1", Amount: 60},
			{Op: history.OpHold, Account: "A2", Reference: "h", ID: "2", Amount: 70, Status: "CAPTURED"},
			{Op: history.OpDebit, Account: "A1", Reference: "u"},
		},
	}
	for i := range w.Journal {
		w.Journal[i].ReceivedAt, w.Journal[i].At = history.Time(10*i)*1e6, history.Time(10*i+5)*1e6
	}
	return w
}

func TestAWalletIsHeldToItsWord(t *testing.T) {
	for _, c := range []struct {
		says   string // empty for a pass
		change func(*history.Wallet)
	}{
		{"", func(*history.Wallet) {}},
		{"", func(w *history.Wallet) { w.Journal[2].At = 1e9 }}, // The refund's reply was slow.
		{"answered UNAVAILABLE to a debit of 5", func(w *history.Wallet) { w.Sightings[2].ID, w.Sightings[2].Amount = "3", 5 }},
		{"the wallet shows 25 with 0 held", func(w *history.Wallet) { w.Accounts[0].Closing = 25 }},
		{"the wallet shows 30 with 5 held", func(w *history.Wallet) { w.Accounts[0].Held = 5 }},
		{"its lookup shows none", func(w *history.Wallet) { w.Sightings[0].ID = "" }},
		{"its lookup shows 61", func(w *history.Wallet) { w.Sightings[0].Amount = 61 }},
		{"by its lookup HELD", func(w *history.Wallet) { w.Sightings[1].Status = "HELD" }},
		{"a lookup showed nothing", func(w *history.Wallet) { w.Journal[1].Result = history.NotFound }},
		{"called a credit a repeat", func(w *history.Wallet) { w.Journal[2].Result = history.Repeated }},
		{"the same credit twice", func(w *history.Wallet) { w.Journal = append(w.Journal, w.Journal[2]) }},
		{"30 more than was available", func(w *history.Wallet) { w.Journal[2].ReceivedAt, w.Journal[2].At = 1e9, 1e9 }},
	} {
		h := &history.History{Wallet: honestWallet()}
		c.change(&h.Wallet)
		checks := invariants.Judge(h)
		check := checks[slices.IndexFunc(checks, func(c verdict.Check) bool { return c.Name == invariants.WalletKeepsItsWord })]
		said := slices.ContainsFunc(check.Violations, func(v verdict.Violation) bool { return strings.Contains(v.Message, c.says) })
		if lies := c.says != ""; said != lies || (check.Verdict == verdict.Fail) != lies {
			t.Errorf("want %q, got %+v", c.says, check)
		}
	}
}
