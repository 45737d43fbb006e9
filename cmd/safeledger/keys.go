package main

import (
	"context"
	"fmt"
	"os"

	"safeledger/service/operate"
)

type keysCommand struct {
	Create createKeyCommand `cmd:"" help:"Print a new till key. Only its hash is stored."`
	List   listKeysCommand  `cmd:"" help:"List till keys, the revoked ones too, with when each was last used."`
	Label  labelKeyCommand  `cmd:"" help:"Say which till has a key."`
	Revoke revokeKeyCommand `cmd:"" help:"Stop a till key from working, on every instance within 5 s."`
}

func (keysCommand) Help() string { return examples("keys create --scope shop-12", "keys list") }

type createKeyCommand struct {
	viewer
	signer
	Scope  string `required:"" placeholder:"NAME" help:"The merchant or shop. Its keys share idempotency keys and payments."`
	Label  string `placeholder:"TEXT" env:"-" help:"Which till gets the key."`
	Reason string `default:"none given" help:"Why, for the audit trail."`
}

func (createKeyCommand) Help() string {
	return examples(`keys create --scope shop-12 --label "till 3"`)
}

func (c *createKeyCommand) Run(ctx context.Context) error {
	return c.atDesk(ctx, func(desk operate.Desk) error {
		key, err := desk.CreateKey(ctx, c.Scope, c.Label, c.because(c.Reason))
		switch {
		case err != nil:
			return err
		case c.JSON:
			return operate.Print(os.Stdout, key, true)
		}
		_, err = fmt.Println(key.Key)
		return err
	})
}

type listKeysCommand struct{ viewer }

func (listKeysCommand) Help() string { return examples("keys list --json") }

func (c *listKeysCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.Store.Keys(ctx) })
}

// keyChange is the flags of a change to one key.
type keyChange struct {
	viewer
	signer
	Key    string `arg:"" name:"id-or-key" help:"The key's id in 'keys list', or the key itself."`
	Reason string `default:"none given" help:"Why, for the audit trail."`
}

type labelKeyCommand struct {
	keyChange
	Label string `arg:"" help:"The new label."`
}

func (labelKeyCommand) Help() string { return examples(`keys label 3 "till 3"`) }

func (c *labelKeyCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.LabelKey(ctx, c.Key, c.Label, c.because(c.Reason)) })
}

type revokeKeyCommand struct{ keyChange }

func (revokeKeyCommand) Help() string { return examples(`keys revoke 3 --reason "till stolen"`) }

func (c *revokeKeyCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.RevokeKey(ctx, c.Key, c.because(c.Reason)) })
}
