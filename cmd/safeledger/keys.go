package main

import (
	"context"
	"fmt"
	"os"

	"safeledger/service/operate"
)

type keysCommand struct {
	Create createKeyCommand `cmd:"" help:"Print a new till key. Only its hash is stored."`
	List   listKeysCommand  `cmd:"" help:"List till keys, the revoked ones too."`
	Revoke revokeKeyCommand `cmd:"" help:"Stop a till key from working, on every instance within 5 s."`
}

func (keysCommand) Help() string { return examples("keys create --scope shop-12", "keys list") }

type createKeyCommand struct {
	viewer
	signer
	Scope  string `required:"" placeholder:"NAME" help:"The merchant or shop. Its keys share idempotency keys and payments."`
	Reason string `default:"none given" help:"Why, for the audit trail."`
}

func (createKeyCommand) Help() string { return examples("keys create --scope shop-12") }

func (c *createKeyCommand) Run(ctx context.Context) error {
	return c.atDesk(ctx, func(desk operate.Desk) error {
		key, err := desk.CreateKey(ctx, c.Scope, c.because(c.Reason))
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

type revokeKeyCommand struct {
	viewer
	signer
	Key    string `arg:"" name:"id-or-key" help:"The key's id in 'keys list', or the key itself."`
	Reason string `default:"none given" help:"Why, for the audit trail."`
}

func (revokeKeyCommand) Help() string { return examples(`keys revoke 3 --reason "till stolen"`) }

func (c *revokeKeyCommand) Run(ctx context.Context) error {
	return c.show(ctx, func(desk operate.Desk) (any, error) { return desk.RevokeKey(ctx, c.Key, c.because(c.Reason)) })
}
