package main

import (
	"context"
	"fmt"

	"safeledger/service/tillkey"
)

type keysCommand struct {
	Create createKeyCommand `cmd:"" help:"Print a new till key. Only its hash is stored."`
}

type createKeyCommand struct {
	database
	Scope string `required:"" help:"The merchant or shop. Its keys share idempotency keys and payments."`
}

func (c *createKeyCommand) Run(ctx context.Context) error {
	store, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	key := tillkey.New()
	if err := store.CreateKey(ctx, c.Scope, tillkey.Hash(key)); err != nil {
		return err
	}
	_, err = fmt.Println(key)
	return err
}
