package walletsim_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"safeledger/walletsim"
	"safeledger/walletsim/faulty"
)

func TestRemoteControlMatchesLocalControl(t *testing.T) {
	c := open(t, walletsim.Config{})
	c.origin = c.origin.Round(0) // as it is after a trip over the wire
	server := httptest.NewServer(walletsim.ControlHandler(c))
	defer server.Close()
	remote := walletsim.NewRemote(server.URL)
	c.do("POST", "/v2/accounts/A/holds", "k", `{"ttlSeconds":3600,`+movement("r", 1)[1:])
	if n, err := remote.ExpireHolds(t.Context()); n != 1 || err != nil {
		t.Errorf("expired %d: %v", n, err)
	}
	if err := remote.Set(t.Context(), walletsim.Conditions{Blocked: []string{"A"}}); err != nil {
		t.Fatal(err)
	}
	if err := remote.Set(t.Context(), walletsim.Conditions{Blocked: []string{"nobody"}}); err == nil || !strings.Contains(err.Error(), "nobody") {
		t.Errorf("blocking an unknown account: %v", err)
	}
	c.want(c.debit("r", 1), "423 ACCOUNT_BLOCKED")
	if n, err := remote.Busy(t.Context()); n != 0 || err != nil {
		t.Errorf("busy %d: %v", n, err)
	}
	if books, err := remote.Books(t.Context(), c.origin); err != nil || !reflect.DeepEqual(books, c.books()) {
		t.Errorf("books %+v: %v", books, err)
	}
}

func TestAWrittenConfigReadsBackTheSame(t *testing.T) {
	for _, want := range []walletsim.Config{{}, walletsim.Defaults(), {
		Seed: 1<<64 - 1, Accounts: []walletsim.Account{{No: "007", Currency: "JPY", Blocked: true}, {No: "no", Currency: "EUR"}},
		Abandon: true, Defect: "early-expiry", Latency: 1500 * time.Microsecond, V1Only: true, AuthHeader: "A: b", TLSCert: "c", TLSKey: "k",
		Conditions: walletsim.Conditions{
			Blocked: []string{"no"}, LegacyRate: 0.1, TopUpRate: 2, LegacyMin: 3, LegacyMax: 4,
			Faults: []walletsim.Fault{{ID: 5, Kind: walletsim.Latency, Share: 1.0 / 3, Operation: "hold", Delay: 1}, {Kind: walletsim.LoseReply, Share: faulty.Never}},
		},
	}} {
		path := filepath.Join(t.TempDir(), "wallet.yaml")
		if err := want.WriteFile(path); err != nil {
			t.Fatal(err)
		}
		got, err := walletsim.ReadFile(path)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v: %v", got, want, err)
		}
	}
}

func TestABadConfigIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"acounts: []":                            "accounts",
		"accounts: [{number: a}, {number: a}]":   "listed twice",
		"accounts: [{number: a, balance: -1}]":   "balance -1",
		"faults: [{fault: wallet.lose-replies}]": "wallet.lose-reply",
		"faults: [{fault: wallet.latency}]":      "needs a delay",
		"legacy: {rate: 1, min: 9, max: 8}":      "9 to 8",
		"defect: none":                           "unknown defect",
		"auth-header: secret":                    "Name: value",
	} {
		path := filepath.Join(t.TempDir(), "wallet.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := walletsim.ReadFile(path)
		if err == nil {
			_, err = walletsim.New(config)
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
