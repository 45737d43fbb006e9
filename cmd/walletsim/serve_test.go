package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"safeledger/walletsim"
)

func configure(t *testing.T, flags ...string) (walletsim.Config, error) {
	t.Helper()
	var c cli
	if _, err := kong.Must(&c, kong.Vars{"version": ""}).Parse(append([]string{"serve"}, flags...)); err != nil {
		t.Fatal(err)
	}
	return c.Serve.config()
}

func TestFlagsOverrideTheFileAndLeaveTheRest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "wallet.yaml")
	text := "\uFEFFseed: 7\r\nlatency: 5ms\r\nabandon: true\r\nlegacy: {rate: 2}\r\nfaults: [{fault: wallet.lose-reply}]\r\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := configure(t, "--config", path, "--seed", "0", "--account", "a:5,b:6:usd",
		"--fault", "{fault: wallet.latency, share: 30%, delay: 2s}")
	want := walletsim.Config{
		Latency: 5 * time.Millisecond, Abandon: true,
		Accounts: []walletsim.Account{{No: "a", Currency: "EUR", Balance: 5}, {No: "b", Currency: "USD", Balance: 6}},
		Conditions: walletsim.Conditions{LegacyRate: 2, LegacyMin: 100, LegacyMax: 5000, Faults: []walletsim.Fault{
			{Kind: walletsim.LoseReply, Share: 1}, {ID: 1, Kind: walletsim.Latency, Share: 0.3, Delay: 2 * time.Second},
		}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v: %v", got, err)
	}
}

func TestAMalformedAccountIsRefused(t *testing.T) {
	for _, account := range []string{"a", "a:1.50", "a:1:EUR:x"} {
		if _, err := configure(t, "--account", account); err == nil || !strings.Contains(err.Error(), "NO:BALANCE") {
			t.Errorf("%s: %v", account, err)
		}
	}
}
