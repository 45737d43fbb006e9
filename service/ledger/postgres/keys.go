package postgres

import (
	"context"

	"safeledger/service/ledger"
)

// Scope implements ledger.Store.
func (s *Store) Scope(ctx context.Context, keyHash [32]byte) (string, error) {
	return s.scopes.do(ctx, keyHash)
}

func (s *Store) findScopes(ctx context.Context, calls []*call[[32]byte, string]) error {
	presume(calls, ledger.ErrNotFound)
	var n int64
	var scope string
	return s.send(ctx, query(
		`SELECT n, scope FROM unnest($1::bytea[]) WITH ORDINALITY AS i(hash, n) JOIN till_key USING (hash) WHERE revoked_at IS NULL`,
		[]any{column(calls, func(hash *[32]byte) []byte { return hash[:] })},
		[]any{&n, &scope}, func() { calls[n-1].out, calls[n-1].err = scope, nil }))
}
