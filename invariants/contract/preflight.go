package contract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"
)

// idleCheckTime is how long the funds must stay unchanged before a run.
const idleCheckTime = 300 * time.Millisecond

// inspect finds problems of the set-up that would otherwise look like a violation, or leave
// money that cannot be given back. It moves nothing. It sets each account's opening funds.
func (s *Sandbox) inspect(ctx context.Context) error {
	for _, account := range s.Accounts() {
		x := s.client.sendUntilClear(ctx, request{op: readFunds, account: account})
		if err := s.checkAccount(x); err != nil {
			return err
		}
		s.opening[account] = x.got.funds()
	}
	if err := errors.Join(s.inspectFixtures(ctx), sleep(ctx, idleCheckTime)); err != nil {
		return err
	}
	return s.eachAccount(func(account string) error {
		funds, err := s.ReadFunds(ctx, account)
		if err == nil && funds != s.opening[account] {
			return fmt.Errorf("funds moved before we had moved any; name accounts that nobody else is using: account %s had %s, and now has %s",
				account, s.opening[account], funds)
		}
		return err
	})
}

func (s *Sandbox) checkAccount(x exchange) error {
	switch o, funds := s.options, x.got; {
	case funds.code == accountNotFound:
		return fmt.Errorf("the wallet has no account %s", x.account)
	case funds.code == accountBlocked:
		return fmt.Errorf("account %s is blocked", x.account)
	case x.problem != "":
		return errors.New(x.problem)
	case x.unclear():
		return fmt.Errorf("%s does not look like a wallet: %s", s.client.shownURL(), x.whyUnclear())
	case o.Currency != "" && funds.currency != o.Currency && x.account != o.OtherCurrencyAccount:
		return fmt.Errorf("account %s holds %s, not %s", x.account, funds.currency, o.Currency)
	case funds.available < minFunds:
		return fmt.Errorf("account %s has %d available: fund it with at least %d minor units", x.account, funds.available, minFunds)
	case funds.available > o.Budget:
		return fmt.Errorf("account %s has %d available, over the budget of %d: the run spends an account's funds and gives them back, "+
			"so raise --budget or name a poorer account", x.account, funds.available, o.Budget)
	}
	return nil
}

// inspectFixtures checks that the fixtures are what the user says, as far as reading can tell.
func (s *Sandbox) inspectFixtures(ctx context.Context) error {
	o := s.options
	if other := o.OtherCurrencyAccount; other != "" && s.opening[other].Currency == s.opening[o.Accounts[0]].Currency {
		return fmt.Errorf("--other-currency-account %s holds %s, as account %s does", other, s.opening[other].Currency, o.Accounts[0])
	}
	if o.UnknownAccount != "" {
		if _, err := s.ReadFunds(ctx, o.UnknownAccount); err == nil {
			return fmt.Errorf("--unknown-account %s exists", o.UnknownAccount)
		}
	}
	if o.BlockedAccount != "" {
		switch x := s.client.sendUntilClear(ctx, request{op: readFunds, account: o.BlockedAccount}); {
		case !x.unclear():
			s.opening[o.BlockedAccount] = x.got.funds()
		case x.got.code != accountBlocked: // The checks report a wallet that will not show a blocked account.
			return fmt.Errorf("--blocked-account: %s", x.whyUnclear())
		}
	}
	return nil
}

// refundError says that the wallet answers credits, and yet did not give one minor unit back.
// Nothing more may be taken from such a wallet.
type refundError struct{ message, evidence string }

func (e *refundError) Error() string { return e.message }

// rehearse takes and refunds one minor unit, so that a blocked account, a token that may not
// credit or a wallet that will not is found out before more is at stake.
func (s *Sandbox) rehearse(ctx context.Context, account string) error {
	q := request{op: debit, account: account, reference: uuid.NewString(), amount: 1, currency: s.opening[account].Currency}
	s.client.pacer.wait(1)
	taken := s.client.send(ctx, q)
	switch {
	case taken.got.code == accountBlocked:
		return fmt.Errorf("account %s is blocked", account)
	case taken.credentialsRefused():
		return errors.New(taken.problem)
	}
	funds, err := s.ReadFunds(ctx, account)
	if err != nil {
		return err
	}
	var last exchange
	if funds, err = s.level(ctx, account, funds, func(x exchange, _, _ Funds) { last = x }); err == nil {
		return nil
	} else if last.op == "" || last.credentialsRefused() || last.got.status == 0 || last.got.status == http.StatusTooManyRequests {
		return errors.New(cmp.Or(last.problem, err.Error()))
	}
	// The wallet may still accept a credit that names the debit.
	q.op, q.reference = credit, "rev-"+q.reference
	s.client.pacer.wait(1)
	s.client.send(ctx, q)
	return &refundError{
		message: fmt.Sprintf("%d credits did not give account %s one minor unit back, so nothing more was taken", maxTransfers, account),
		evidence: fmt.Sprintf("before: account %s has %s\n%s%safter: account %s has %s",
			account, s.opening[account], taken.asHTTP("", false), last.asHTTP("", false), account, funds),
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
