package postgres_test

import (
	"testing"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/postgres"
)

func TestTheKillSwitchIsSetWhateverTheServerMakesOfText(t *testing.T) {
	l := newLedger(t)
	const why = `it's "\'); DROP TABLE payment; -- ü $1`
	for _, setting := range []string{"client_encoding=UTF8", "client_encoding=SQL_ASCII", "standard_conforming_strings=off"} {
		store := l.Open(postgres.Config{URL: l.URL + "&" + setting})
		testkit.Must(t, store.SetSwitches(t.Context(), map[string]string{"rollout.kill-switch": "true"}, setting, why))
		testkit.Equal(t, "the reason", l.Text(`SELECT why FROM switch_change WHERE who = $1`, setting), why)
	}
}
