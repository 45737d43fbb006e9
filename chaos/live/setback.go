package live

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"safeledger/chaos"
	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/internal/scratchdb"
	"safeledger/scenarios"
)

// earlierCopy is the ledger as it was when a fault began.
type earlierCopy struct {
	// replace takes the present ledger away. fill, if set, then loads the copy while the instances can see that.
	replace, fill func(context.Context) error
	// tidy, if set, follows the recovery.
	tidy func(context.Context) error
}

// goBackTo makes a copy of the ledger when the fault begins. Its heal goes back to that, and has the runner recover the ledger.
func goBackTo(makeCopy func(context.Context, *World) (earlierCopy, error)) action {
	return func(ctx context.Context, w *World, _ scenarios.Fault, _ []*instance) (heal, error) {
		earlier, err := makeCopy(ctx, w)
		return func(ctx context.Context) error {
			w.ledger.faults.Add(1)
			defer w.ledger.faults.Add(-1)
			if err := w.recoverFrom(w.setbackTo(earlier)); err != nil || earlier.tidy == nil {
				return err
			}
			return earlier.tidy(ctx)
		}, err
	}
}

// noSessions fails while the service has a session, which might yet commit.
const noSessions = `DO $$ BEGIN ASSERT NOT EXISTS (` + endSessions + `), 'the service is still connected'; END $$`

func (w *World) setbackTo(earlier earlierCopy) chaos.Setback {
	var reconnect heal
	return chaos.Setback{
		Cut: func(ctx context.Context) (err error) {
			if reconnect, err = onLinks(databaseLinks, link.Harm{Refuse: true})(ctx, w, scenarios.Fault{}, w.instances); err != nil {
				return err
			}
			return process.Await(ctx, nil, func(ctx context.Context) error { return scratchdb.Exec(ctx, w.ledger.harnessURL, noSessions) })
		},
		GoBack: func(ctx context.Context) error {
			if err := errors.Join(earlier.replace(ctx), reconnect(ctx)); err != nil || earlier.fill == nil {
				return err
			}
			return earlier.fill(ctx)
		},
		Command: Deployment{Bin: w.site.Binaries[Service], DatabaseURL: w.ledger.harnessURL}.Run,
		Dir:     w.site.Dir, WalletURL: "http://" + w.walletAddr,
	}
}

func laggingStandby(ctx context.Context, w *World) (earlierCopy, error) {
	promote, err := w.ledger.Lag(ctx)
	return earlierCopy{replace: promote, tidy: w.ledger.Rejoin}, err
}

// dump uses this machine's pg_dump and pg_restore. The database is dropped, and made anew under its name.
func dump(ctx context.Context, w *World) (earlierCopy, error) {
	bin, binariesErr := scratchdb.Binaries(ctx)
	var name, password string
	clientURL, urlErr := editURL(w.ledger.URL, func(u *url.URL, query url.Values) {
		name = pgx.Identifier{strings.TrimPrefix(u.Path, "/")}.Sanitize()
		password, _ = u.User.Password()
		u.User = url.User(u.User.Username()) // In the environment, the password stays out of process listings.
		query.Set("target_session_attrs", "primary")
	})
	serverURL, serverErr := editURL(w.ledger.harnessURL, func(u *url.URL, _ url.Values) { u.Path = "/template1" })
	if err := errors.Join(binariesErr, urlErr, serverErr); err != nil {
		return earlierCopy{}, fmt.Errorf("preparing pg_dump: %w", err)
	}
	file := filepath.Join(w.site.Dir, "ledger.dump")
	client := func(ctx context.Context, program string, args ...string) error {
		_, err := process.Output(ctx, filepath.Join(bin, program), []string{"PGPASSWORD=" + password}, append(args, "--dbname="+clientURL)...)
		return err
	}
	return earlierCopy{
		replace: func(ctx context.Context) error {
			if err := scratchdb.Exec(ctx, serverURL, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
				return err
			}
			return scratchdb.Exec(ctx, serverURL, "CREATE DATABASE "+name+" TEMPLATE template0")
		},
		fill: func(ctx context.Context) error { return client(ctx, "pg_restore", "--exit-on-error", file) },
	}, client(ctx, "pg_dump", "--format=custom", "--file="+file)
}
