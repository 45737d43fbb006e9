package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"

	"safeledger/service/operate"
)

// examples is the help of a command: whole command lines, without the program's name.
func examples(lines ...string) string {
	return "Example, with SAFELEDGER_DATABASE_URL set:\n\n\tsafeledger " + strings.Join(lines, "\n\tsafeledger ")
}

// osUser is the default of --who.
func osUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "uid " + strconv.Itoa(os.Getuid()) // a container may have no name for it
}

// atDesk lends use the ledger, and warns if that is fenced: it may then lack payments.
func (d database) atDesk(ctx context.Context, use func(operate.Desk) error) error {
	return d.withStore(ctx, func(desk operate.Desk) error {
		if fence, _ := desk.Store.Fence(ctx); fence.Fenced { // A warning that cannot be read must not stop the command.
			fmt.Fprintln(os.Stderr, "safeledger: warning:", fence.Err())
		}
		return use(desk)
	})
}

func (d database) withStore(ctx context.Context, use func(operate.Desk) error) error {
	store, err := d.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	return use(operate.Desk{Store: store})
}

// viewer is the flags of every command that prints tables.
type viewer struct {
	database
	JSON bool `name:"json" help:"Print JSON instead of tables."`
}

func (v viewer) show(ctx context.Context, read func(operate.Desk) (any, error)) error {
	return v.atDesk(ctx, v.printing(read))
}

func (v viewer) printing(read func(operate.Desk) (any, error)) func(operate.Desk) error {
	return func(desk operate.Desk) error {
		view, err := read(desk)
		if err != nil {
			return err
		}
		return operate.Print(os.Stdout, view, v.JSON)
	}
}

// rows is how many rows a command takes.
type rows int

func (r rows) Validate() error {
	if r < 1 || r > 1_000_000 {
		return errors.New("must be from 1 to 1000000")
	}
	return nil
}

// lister is the flags of every command that prints a list.
type lister struct {
	viewer
	Limit rows `default:"100" help:"Most rows to print. Totals count them all."`
}

// signer is the flag of every command that changes something.
type signer struct {
	Who string `default:"${who}" help:"Who makes the change, for the audit trail."`
}

func (s signer) because(reason string) operate.Signature {
	return operate.Signature{Who: s.Who, Why: reason}
}

// signed is the flags of a change that needs a reason.
type signed struct {
	signer
	Reason string `required:"" placeholder:"TEXT" help:"Why, for the audit trail."`
}

func (s signed) signature() operate.Signature { return s.because(s.Reason) }
