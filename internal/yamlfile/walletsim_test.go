package yamlfile_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"safeledger/walletsim"
)

func TestAWalletFileFollowsTheSameRules(t *testing.T) {
	path := filepath.Join(t.TempDir(), "wallet.yaml")
	text := "accounts:\n- &a {number: 007, balance: 5_000, blocked: yes}\n- {<<: *a, number: no, blocked: off}\n---\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	want := []walletsim.Account{{No: "007", Currency: "EUR", Balance: 5000, Blocked: true}, {No: "no", Currency: "EUR", Balance: 5000}}
	if got, err := walletsim.ReadFile(path); err != nil || !slices.Equal(got.Accounts, want) {
		t.Errorf("got %+v, %v", got.Accounts, err)
	}
	_, err := walletsim.ParseFault("{fault: wallet.latency, delay: 1,5s}", 0)
	if err == nil || !strings.HasSuffix(err.Error(), "delay: the comma in 1,5s is ambiguous; write 1.5s") {
		t.Error(err)
	}
}
