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
	var n, id int64
	var scope string
	return s.send(ctx, query(
		`SELECT n, id, scope FROM unnest($1::bytea[]) WITH ORDINALITY AS i(hash, n) JOIN till_key USING (hash) WHERE revoked_at IS NULL`,
		[]any{column(calls, func(hash *[32]byte) []byte { return hash[:] })},
		[]any{&n, &id, &scope}, func() {
			calls[n-1].out, calls[n-1].err = scope, nil
			s.usedKeys.Store(id, nil)
		}))
}

const recordKeyUseSQL = `
INSERT INTO till_key_use (key_id, used_at) SELECT id, ledger_now() FROM unnest($1::bigint[]) id ORDER BY id
ON CONFLICT (key_id) DO UPDATE SET used_at = excluded.used_at`

// recordKeyUse stores that keys have been used since it last did. No till waits for
// that, and if it fails, the next call tries again.
func (s *Store) recordKeyUse(ctx context.Context) {
	var ids []int64
	for id := range s.usedKeys.Range {
		s.usedKeys.Delete(id)
		ids = append(ids, id.(int64))
	}
	if len(ids) > 0 && s.send(ctx, statement(recordKeyUseSQL, ids)) != nil {
		for _, id := range ids {
			s.usedKeys.Store(id, nil)
		}
	}
}
