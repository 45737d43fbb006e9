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
	"unicode"
	"unicode/utf8"

	"safeledger/service/ledger"
	"safeledger/service/ledger/postgres"
	"safeledger/service/tillkey"
)

var scopeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// NewKey is a till key that has just been made. It cannot be read again.
type NewKey struct {
	ID    int64  `json:"id"`
	Scope string `json:"scope"`
	Label string `json:"label"`
	Key   string `json:"key"`
}

// CreateKey makes a till key.
func (d Desk) CreateKey(ctx context.Context, scope, label string, by Signature) (NewKey, error) {
	if !scopeName.MatchString(scope) {
		return NewKey{}, fmt.Errorf("--scope %q must be 1 to 64 of A-Z a-z 0-9 . _ -, starting with a letter or digit", scope)
	}
	if err := errors.Join(by.check(), checkLabel(label)); err != nil {
		return NewKey{}, err
	}
	key := tillkey.New()
	if err := d.Store.IssueLabelledKey(ctx, scope, label, tillkey.Hash(key), by.Who, by.Why); err != nil {
		return NewKey{}, err
	}
	stored, err := d.findKey(ctx, key)
	return NewKey{stored.ID, scope, label, key}, err
}

// maxLabel bounds a key's label, in characters.
const maxLabel = 100

func checkLabel(label string) error {
	switch {
	case !utf8.ValidString(label) || utf8.RuneCountInString(label) > maxLabel || strings.ContainsFunc(label, unicode.IsControl):
		return fmt.Errorf("a label must be one line of at most %d characters", maxLabel)
	case strings.Contains(label, tillkey.Prefix):
		return errors.New("a label must not hold a till key, since labels are stored and shown as they are")
	}
	return nil
}

// LabelKey says what the key that has this id, or is this text, is for.
func (d Desk) LabelKey(ctx context.Context, idOrKey, label string, by Signature) (postgres.Key, error) {
	if err := errors.Join(by.check(), checkLabel(label)); err != nil {
		return postgres.Key{}, err
	}
	key, err := d.findKey(ctx, idOrKey)
	if err != nil {
		return key, err
	}
	key.Label = label
	return key, d.Store.LabelKey(ctx, key.ID, label, by.Who, by.Why)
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
