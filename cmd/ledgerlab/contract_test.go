package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"safeledger/walletsim"
)

func TestContractExitsByItsVerdictAndLeavesNoSecretOrOldReport(t *testing.T) {
	out := t.TempDir()
	for _, tc := range []struct {
		defect, header, only string
		exit                 int
	}{
		{"", "Authorization: Bearer s3cret\r\n", "V3", 0},
		{"reuse-as-duplicate", "authorization:Bearer s3cret", "v3", 1},
		{"", "Authorization: Bearer wrong", "V3", 2},
		{"", "Authorization: Bearer s3cret", "H1", 3},
		{"", "Bearer s3cret", "V3", 2},
	} {
		config := walletsim.Defaults()
		config.Defect, config.V1Only, config.AuthHeader = tc.defect, true, "Authorization: Bearer s3cret"
		wallet, err := walletsim.New(config)
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(wallet)
		t.Cleanup(server.Close)
		t.Setenv("LEDGERLAB_WALLET_HEADER", tc.header)
		parsed, err := kong.Must(&struct{}{}, commands...).Parse(
			[]string{"contract", "--wallet-url", server.URL, "--accounts", "A, B", "--only", tc.only, "--out", out, "--settle-window", "100ms", "--age", "200ms"})
		if err != nil {
			t.Fatal(err)
		}
		err = parsed.Selected().Target.Addr().Interface().(*contractCommand).Run(t.Context())
		if exitCode(err) != tc.exit || err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%+v: %v", tc, err)
		}
		for _, name := range []string{"index.html", "junit.xml", "result.json"} {
			text, err := os.ReadFile(filepath.Join(out, name))
			if (err != nil) != (tc.exit == 2) || strings.Contains(string(text), "s3cret") {
				t.Errorf("%+v: %s is missing, stale or shows the token: %v", tc, name, err)
			}
		}
	}
}
