package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"safeledger/internal/testkit"
	"safeledger/invariants/contract"
	"safeledger/walletsim"
)

func TestRestoreFinishesARunWhoseTokenExpired(t *testing.T) {
	wallet, err := walletsim.New(walletsim.Defaults())
	testkit.Must(t, err)
	var expired atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if expired.Load() && r.Header.Get("Authorization") != "Bearer fresh" {
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		expired.CompareAndSwap(false, strings.HasSuffix(r.URL.Path, "/capture"))
		wallet.ServeHTTP(rw, r)
	}))
	defer server.Close()
	out := t.TempDir()
	command := func(args ...string) any {
		parsed, err := kong.Must(&struct{}{}, commands...).Parse(append(args, "--wallet-url", server.URL))
		testkit.Must(t, err)
		return parsed.Selected().Target.Addr().Interface()
	}
	restored := func() bool {
		books, _ := wallet.Books(t.Context(), time.Now())
		return books.Accounts[0].Closing == books.Accounts[0].Opening && books.Accounts[0].Held == 0
	}
	check := command("contract", "--accounts", "A", "--only", "H3", "--out", out, "--header", "Authorization: Bearer s3cret")
	testkit.Equal(t, "the check's exit", exitCode(check.(*contractCommand).Run(t.Context())), exitInconclusive)
	files, _ := filepath.Glob(filepath.Join(out, contract.RestoreFiles))
	if len(files) != 1 || restored() {
		t.Fatalf("restore files: %v; restored: %v", files, restored())
	}
	if text, err := os.ReadFile(files[0]); err != nil || strings.Contains(string(text), "s3cret") {
		t.Errorf("the restore file is unreadable or holds the token: %v", err)
	}
	testkit.Equal(t, "without a token", exitCode(command("restore", files[0]).(*restoreCommand).Run(t.Context())), exitBadInput)
	testkit.Must(t, command("restore", files[0], "--header", "Authorization: Bearer fresh").(*restoreCommand).Run(t.Context()))
	testkit.Equal(t, "restored", restored(), true)
}

func TestTheBlockCommandIsToldWhatToDoAndItsFailureIsNamed(t *testing.T) {
	program := filepath.Join(t.TempDir(), "block")
	testkit.Must(t, os.WriteFile(program, []byte("#!/bin/sh\n[ \"$*\" = 'block A' ]\n"), 0o700))
	setBlocked := blockFlag{program}.setBlocked()
	testkit.Must(t, setBlocked(t.Context(), "A", true))
	if err := setBlocked(t.Context(), "A", false); err == nil || !strings.Contains(err.Error(), "could not unblock account A") {
		t.Error(err)
	}
}
