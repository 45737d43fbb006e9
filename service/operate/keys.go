package operate

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/tillkey"
)

var scopeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// NewKey is a till key that has just been made. It cannot be read again.
type NewKey struct {
	ID    int64  `json:"id"`
	Scope string `json:"scope"`
	Key   string `json:"key"`
}

// CreateKey makes a till key.
func (d Desk) CreateKey(ctx context.Context, scope string, by Signature) (NewKey, error) {
	if !scopeName.MatchString(scope) {
		return NewKey{}, fmt.Errorf("--scope %q must be 1 to 64 of A-Z a-z 0-9 . _ -, starting with a letter or digit", scope)
	}
	if err := by.check(); err != nil {
		return NewKey{}, err
	}
	key := tillkey.New()
	if err := d.Store.IssueKey(ctx, scope, tillkey.Hash(key), by.Who, by.Why); err != nil {
		return NewKey{}, err
	}
	stored, err := d.findKey(ctx, key)
	return NewKey{stored.ID, scope, key}, err
}

// RevokeKey revokes the key that has this id, or is this text, and returns its
// row. A key that is revoked already stays as it is. No error repeats idOrKey.
func (d Desk) RevokeKey(ctx context.Context, idOrKey string, by Signature) (postgres.Key, error) {
	if err := by.check(); err != nil {
		return postgres.Key{}, err
	}
	key, err := d.findKey(ctx, idOrKey)
	if err != nil {
		return key, err
	}
	if err := d.Store.RevokeKey(ctx, key.ID, by.Who, by.Why); err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return key, err
	}
	return d.findKey(ctx, idOrKey)
}

func (d Desk) findKey(ctx context.Context, idOrKey string) (postgres.Key, error) {
	keys, err := d.Store.Keys(ctx)
	if err != nil {
		return postgres.Key{}, err
	}
	idOrKey = strings.TrimSpace(idOrKey)
	hash := tillkey.Hash(idOrKey)
	digest := hex.EncodeToString(hash[:])
	at := slices.IndexFunc(keys, func(k postgres.Key) bool { return k.Hash == digest || strconv.FormatInt(k.ID, 10) == idOrKey })
	if at < 0 {
		return postgres.Key{}, errors.New("there is no such key; `safeledger keys list` shows their ids")
	}
	return keys[at], nil
}
