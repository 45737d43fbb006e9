package chaos

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"safeledger/scenarios"
	"safeledger/scenarios/fault"
	"safeledger/service/ledger"
	"safeledger/service/tillkey"
)

// These till keys are no secrets: they are valid only in ledgers that the harness creates and then deletes.
const (
	spareKey    = "slk_spare"    // of the first scope, for when its own key has been revoked
	strangerKey = "slk_stranger" // of a scope that sells nothing
)

// scopeName and tillKey are those of the nth scope.
func scopeName(n int) string { return "shop-" + strconv.Itoa(n) }
func tillKey(n int) string   { return "slk_harness" + strconv.Itoa(n) }

// issueKeys stores the key of each scope, the spare and the stranger's.
func issueKeys(ctx context.Context, admin ledger.Admin, s *scenarios.Scenario) error {
	scopesAndKeys := [][2]string{{scopeName(1), spareKey}, {"stranger", strangerKey}}
	if slices.ContainsFunc(s.Faults, func(f scenarios.Fault) bool { return f.Kind == fault.OperatorRevokeKey }) {
		// The revocation must pick the right key among others, whatever their ids and hashes.
		for n := range s.Seed % 6 {
			scopesAndKeys = append(scopesAndKeys, [2]string{"stranger", fmt.Sprint("slk_other", s.Seed, n)})
		}
	}
	for n := 1; n <= s.Tills.Scopes; n++ {
		scopesAndKeys = append(scopesAndKeys, [2]string{scopeName(n), tillKey(n)})
	}
	if s.Seed%2 == 0 { // The spare key is then newer than the one that is revoked.
		slices.Reverse(scopesAndKeys)
	}
	for _, pair := range scopesAndKeys {
		if err := admin.IssueKey(ctx, pair[0], tillkey.Hash(pair[1]), "ledgerlab", "the scenario's tills"); err != nil {
			return err
		}
	}
	return nil
}

// maxKeyLength is the till API's limit on an idempotency key.
const maxKeyLength = 255

// saleKey is the idempotency key of a scope's nth sale. Odd keys differ from each other only in
// ways that a careless store would lose.
func saleKey(nth int, odd bool) string {
	key := "sale-" + strconv.Itoa(nth)
	if !odd {
		return key
	}
	switch nth % 6 {
	case 0:
		return key + `"`
	case 2:
		return "SALE-" + strconv.Itoa(nth-1)
	case 3, 4:
		return strings.Repeat("k", maxKeyLength-len(key)) + key
	case 5:
		return `"a\b" %41+&=?'~ ` + key
	}
	return key
}

var private = regexp.MustCompile(`\bA\d+\b|(?i:sale-\d)|slk_|whsec_|user:password`)

// Private reports whether a text has one of a run's account numbers, idempotency keys or secrets in it.
func Private(text string) bool { return private.MatchString(text) }
