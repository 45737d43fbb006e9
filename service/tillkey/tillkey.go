// Package tillkey makes and checks the bearer keys of tills.
package tillkey

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"safeledger/service/ledger"
)

// trustFor is how long a checked key is believed, counted from before the
// check. It is what makes a revoked key stop working within 5 s.
const trustFor = 4 * time.Second

// Prefix starts every key, so that secret scanners know one.
const Prefix = "slk_"

// New is a fresh key of 128 random bits.
func New() string { return Prefix + rand.Text() }

// Hash is all that the ledger keeps of a key. A random key needs no salt or stretching.
func Hash(key string) [32]byte { return sha256.Sum256([]byte(key)) }

type grant struct {
	scope string
	until time.Time
}

// Ring finds the scopes of keys. It remembers only valid keys, so guesses cannot fill it.
type Ring struct {
	Store  ledger.Store
	grants sync.Map // of [32]byte to grant
}

// LastScope is the scope that the key had when it was last checked, or none. It grants nothing.
func (r *Ring) LastScope(key string) string {
	known, _ := r.grants.Load(Hash(key))
	last, _ := known.(grant)
	return last.scope
}

// Scope is the key's scope, or ledger.ErrNotFound for an unknown or revoked one.
func (r *Ring) Scope(ctx context.Context, key string) (string, error) {
	hash, now := Hash(key), time.Now()
	if known, ok := r.grants.Load(hash); ok && now.Before(known.(grant).until) {
		return known.(grant).scope, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	scope, err := r.Store.Scope(ctx, hash)
	if err == nil {
		r.grants.Store(hash, grant{scope, now.Add(trustFor)})
	} else if errors.Is(err, ledger.ErrNotFound) {
		r.grants.Delete(hash)
	}
	return scope, err
}
