package contract

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// RestoreFiles matches the names of restore files.
const RestoreFiles = "restore-*.jsonl"

// Sandbox is some accounts of another team's wallet, borrowed for a run. It keeps requests to
// the named accounts and under a rate, and it puts the accounts back as it found them.
type Sandbox struct {
	options Options
	client  *client
	books   *books
	opening map[string]Funds
	path    string // of the restore file, if there is one
}

// Borrow reads the accounts that o names, and refuses any that is unknown, unfunded, over the
// budget, in use, or unable to take a debit and a refund of one minor unit. Its errors are
// ErrSetup. The caller must call Restore.
func Borrow(ctx context.Context, o Options) (*Sandbox, error) {
	o = o.withDefaults()
	if err := o.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetup, err)
	}
	s, err := newSandbox(o, newBooks())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetup, err)
	}
	if err = s.inspect(ctx); err == nil {
		if err = s.startBooks(); err == nil {
			err = s.eachAccount(func(account string) error { return s.rehearse(ctx, account) })
		}
		if err != nil {
			err = errors.Join(err, s.Restore(ctx))
		}
	}
	if err != nil {
		s.client.closeConnections()
		if refund, ok := errors.AsType[*refundError](err); ok {
			return nil, fmt.Errorf("%w: %w", ErrSetup, &refundError{s.client.redact(err.Error()), s.client.redact(refund.evidence)})
		}
		return nil, fmt.Errorf("%w: %s", ErrSetup, s.client.redact(err.Error()))
	}
	return s, nil
}

func newSandbox(o Options, b *books) (*Sandbox, error) {
	c, err := newClient(o, b)
	return &Sandbox{options: o, client: c, books: b, opening: map[string]Funds{}}, err
}

// Accounts lists the borrowed accounts.
func (s *Sandbox) Accounts() []string { return s.options.spendable() }

// Opening returns the funds that Borrow found on an account.
func (s *Sandbox) Opening(account string) Funds { return s.opening[account] }

// ReadFunds asks the wallet what an account holds now.
func (s *Sandbox) ReadFunds(ctx context.Context, account string) (Funds, error) {
	x := s.client.sendUntilClear(ctx, request{op: readFunds, account: account})
	if x.unclear() {
		return Funds{}, fmt.Errorf("could not read account %s: %s", account, s.client.redact(x.whyUnclear()))
	}
	return x.got.funds(), nil
}

func (s *Sandbox) startBooks() error {
	if dir := s.options.RestoreDir; dir != "" {
		path := filepath.Join(dir, strings.Replace(RestoreFiles, "*", strings.ToLower(rand.Text()[:10]), 1))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
		if err != nil {
			return fmt.Errorf("making the restore file: %w", err)
		}
		s.books.file, s.path = file, path
	}
	err := s.books.note(entry{Event: started, At: time.Now(), URL: s.client.shownURL(), SettleWindow: s.options.SettleWindow})
	for _, account := range slices.Sorted(maps.Keys(s.opening)) {
		err = errors.Join(err, s.aimAt(account, s.opening[account]))
	}
	if err == nil && s.books.file != nil {
		err = s.books.file.Sync()
	}
	return err
}

// aimAt sets the funds that restoring will give an account.
func (s *Sandbox) aimAt(account string, f Funds) error {
	return s.books.note(entry{Event: opened, Account: account, Balance: f.Balance, Available: f.Available, Currency: f.Currency})
}

// eachAccount runs do for all borrowed accounts at once, and returns every error.
func (s *Sandbox) eachAccount(do func(account string) error) error {
	return inParallel(s.Accounts(), maxAccounts, do)
}

func inParallel[T any](items []T, limit int, do func(T) error) error {
	var all errgroup.Group
	all.SetLimit(limit)
	failures := make([]error, len(items))
	for i, item := range items {
		all.Go(func() error { failures[i] = do(item); return nil })
	}
	_ = all.Wait() // The errors are in failures.
	return errors.Join(failures...)
}

// Restore puts every account back as Borrow found it, and ends the loan. If a request is still
// in doubt, it waits for that request's settle window and then restores again. The end of ctx
// cuts short only that wait. After an error the restore file stays, and the error names it.
func (s *Sandbox) Restore(ctx context.Context) error { return s.restoreAndWatch(ctx, 0) }

// restoreAndWatch is Restore, and waits for at least watch between its two passes.
func (s *Sandbox) restoreAndWatch(ctx context.Context, watch time.Duration) error {
	defer s.client.closeConnections()
	restoreAll := func() error {
		return inParallel(slices.Sorted(maps.Keys(s.books.accounts)), maxAccounts, func(account string) error { return s.restore(ctx, account) })
	}
	start := time.Now()
	quiet := slices.MaxFunc([]time.Time{s.books.quietAt(), start.Add(watch)}, time.Time.Compare)
	early := start.Before(quiet)
	err := restoreAll()
	if later := s.books.quietAt(); later.After(quiet) {
		quiet, early = later, true
	}
	if err == nil && early {
		if sleep(ctx, time.Until(quiet)) == nil {
			err = restoreAll()
		} else {
			err = fmt.Errorf("the accounts are as they were, but a request may still take effect until %s", quiet.Format(time.TimeOnly))
		}
	}
	err = errors.Join(err, s.books.close(err == nil))
	if err == nil {
		return nil
	}
	text := s.client.redact(err.Error())
	if s.path != "" {
		text += fmt.Sprintf("\nTo finish restoring, run this with the same credentials: ledgerlab restore --wallet-url %s %s", s.client.shownURL(), s.path)
	}
	return errors.New(text)
}

// Finish completes the restoring of a run that left a restore file, and then removes the file.
// o says how to reach the wallet; the file names the accounts. Unless force is set, it refuses
// an account whose balance has changed by more than the run's own requests can explain. It
// returns a line about each account. An ErrSetup says that nothing was moved.
func Finish(ctx context.Context, path string, o Options, force bool) (report []string, err error) {
	b, err := loadBooks(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetup, err)
	}
	o.Accounts, o.SettleWindow = slices.Sorted(maps.Keys(b.accounts)), b.start.SettleWindow
	s, err := newSandbox(o.withDefaults(), b)
	if err == nil {
		s.path = path
		report, err = s.survey(ctx, force)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSetup, errors.Join(err, b.close(false)))
	}
	return report, s.Restore(ctx)
}

// survey checks that the restore file still describes the accounts.
func (s *Sandbox) survey(ctx context.Context, force bool) (report []string, err error) {
	if was := s.books.start.URL; was != s.client.shownURL() && !force {
		return nil, fmt.Errorf("the file is of a run against %s; if this is the same wallet under another URL, add --force", was)
	}
	for _, account := range s.Accounts() {
		book, atStake := s.books.account(account), s.books.atStake(account)
		// The reading stays out of the books. Otherwise a second try would take it for the run's own.
		s.client.pacer.wait(1)
		x := s.client.sendUnrecorded(ctx, request{op: readFunds, account: account})
		if x.unclear() {
			return nil, errors.New(s.client.redact(x.whyUnclear()))
		}
		now := x.got.funds()
		if abs(now.Balance-book.lastSeen) > atStake && now != book.target && !force {
			return nil, fmt.Errorf("the balance of account %s was last %d and is now %d, which the run's own requests do not explain. "+
				"Someone else seems to have used it. To set it to %d all the same, add --force", account, book.lastSeen, now.Balance, book.target.Balance)
		}
		report = append(report, fmt.Sprintf("account %s had %s, and is back at %s", account, now, book.target))
	}
	return report, nil
}
