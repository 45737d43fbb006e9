package tillkey_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
	"safeledger/service/ledger"
	"safeledger/service/tillkey"
)

// slowLedger reads at once, and takes most of a second to say what it read.
type slowLedger struct {
	ledger.Store
	revokedAt time.Time
	reads     int
}

func (l *slowLedger) Scope(context.Context, [32]byte) (string, error) {
	defer time.Sleep(900 * time.Millisecond)
	if l.reads++; time.Now().After(l.revokedAt) {
		return "", ledger.ErrNotFound
	}
	return "shop", nil
}

func TestAKeyRevokedJustAfterItWasCheckedStopsWithinFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &slowLedger{revokedAt: time.Now()}
		ring, key := &tillkey.Ring{Store: store}, tillkey.New()
		for range 3 {
			scope, err := ring.Scope(t.Context(), key)
			testkit.Must(t, err)
			testkit.Equal(t, "scope", scope, "shop")
		}
		testkit.Equal(t, "ledger reads", store.reads, 1)
		time.Sleep(time.Until(store.revokedAt.Add(5 * time.Second)))
		_, err := ring.Scope(t.Context(), key)
		testkit.Equal(t, "error", err, ledger.ErrNotFound)
	})
}
