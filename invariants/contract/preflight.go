package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	minFunds      = 1000 // minor units
	maxAccounts   = 64
	maxRounds     = 1000
	maxWait       = time.Hour
	maxBudget     = 10_000_000_000         // leaves room for credits under the API's greatest amount
	idleCheckTime = 300 * time.Millisecond // how long the funds must stay unchanged before the run
)

var accountNo = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

func (o Options) validate() error {
	for _, name := range o.Only {
		if !slices.Contains(Names, name) {
			return fmt.Errorf("unknown contract %q: use some of %s", name, strings.Join(Names, ", "))
		}
	}
	for _, no := range o.Accounts {
		if !accountNo.MatchString(no) {
			return fmt.Errorf("account %q: a number is 1-64 of A-Z a-z 0-9 . _ -, starting with a letter or digit", no)
		}
	}
	switch {
	case len(o.Accounts) < 1 || len(o.Accounts) > maxAccounts:
		return fmt.Errorf("name from 1 to %d test accounts", maxAccounts)
	case o.SettleWindow < 0 || o.SettleWindow > maxWait || o.ExpiryGrace < 0 || o.ExpiryGrace > maxWait:
		return fmt.Errorf("the settle window and the expiry grace must be positive, and %s at most", maxWait)
	case o.Budget < minFunds || o.Budget > maxBudget:
		return fmt.Errorf("the budget must be from %d to %d", minFunds, int64(maxBudget))
	case !(o.Rate >= 1):
		return errors.New("the rate must be at least 1 request a second")
	case o.Rounds < 1 || o.Rounds > maxRounds:
		return fmt.Errorf("rounds must be from 1 to %d", maxRounds)
	}
	return nil
}

// preflight finds problems of the set-up that would otherwise look like a violation, or leave
// money that cannot be given back. It moves nothing until every account has been read and
// found usable. It returns each account's opening funds.
func (r *run) preflight(ctx context.Context) (opening []outcome, err error) {
	for _, account := range r.Accounts {
		x := r.client.sendUntilClear(ctx, request{op: readFunds, account: account})
		if err := r.checkAccount(x); err != nil {
			return nil, err
		}
		opening = append(opening, x.got)
	}
	if err := sleep(ctx, idleCheckTime); err != nil {
		return nil, err
	}
	if err := r.compareWithOpening(ctx, opening); err != nil {
		return nil, fmt.Errorf("funds moved before we had moved any; name accounts that nobody else is using:\n%w", err)
	}
	x := r.client.sendUntilClear(ctx, request{op: findHold, account: r.Accounts[0], reference: r.prefix})
	r.hasHolds = !slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, x.got.status)
	for _, account := range r.Accounts {
		if err := r.tryDebitAndRefund(ctx, account); err != nil {
			return nil, err
		}
	}
	return opening, nil
}

func (r *run) checkAccount(x exchange) error {
	switch funds := x.got; {
	case x.problem != "":
		return errors.New(x.problem)
	case x.schemaError != "":
		return fmt.Errorf("%s does not look like a wallet: GET %s: %s", r.URL, x.path(), x.schemaError)
	case r.Currency != "" && funds.currency != r.Currency:
		return fmt.Errorf("account %s holds %s, not %s", x.account, funds.currency, r.Currency)
	case funds.available < minFunds:
		return fmt.Errorf("account %s has %d available: fund it with at least %d minor units", x.account, funds.available, minFunds)
	case funds.available > r.Budget:
		return fmt.Errorf("account %s has %d available, over the budget of %d: the checks spend an account's funds and give them back, "+
			"so raise --budget or name a poorer account", x.account, funds.available, r.Budget)
	}
	return nil
}

// tryDebitAndRefund takes and refunds one minor unit, so that a blocked account or a
// token that may not credit is found out before more is at stake.
func (r *run) tryDebitAndRefund(ctx context.Context, account string) error {
	t := r.newTrial(account, script{})
	if err := t.readOpening(ctx); err != nil {
		return err
	}
	x := r.client.sendUntilClear(ctx, t.request(step{op: debit, name: "rehearsal", size: oneUnit}))
	if x.rejected() {
		return errors.New(x.problem)
	}
	t.log = append(t.log, x)
	return t.restore(ctx)
}

// compareWithOpening reports the accounts that are not as they were.
func (r *run) compareWithOpening(ctx context.Context, opening []outcome) (err error) {
	for i, account := range r.Accounts {
		switch x := r.client.sendUntilClear(ctx, request{op: readFunds, account: account}); {
		case x.unclear():
			return errors.Join(err, fmt.Errorf("could not read account %s again: %s%s", account, x.problem, x.schemaError))
		case x.got != opening[i]:
			err = errors.Join(err, fmt.Errorf("account %s had %s, and now has %s", account, opening[i].funds(), x.got.funds()))
		}
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
