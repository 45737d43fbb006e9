package main

import (
	"path/filepath"
	"strings"
	"testing"

	"safeledger/internal/scratchdb"
	"safeledger/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestTheGateShowsBothBinariesAndBlamesNoCandidateForABrokenPreviousOne(t *testing.T) {
	if _, err := scratchdb.Binaries(t.Context()); err != nil {
		testkit.Missing(t, err)
	}
	service, _ := testkit.Binaries(t)
	sh := installed(t)
	gate := "PATH=$PATH:'" + filepath.Dir(service) + `'
		echo '{duration: 1s, traffic: {rate: 10}}' > s.yaml
		echo '{catalogue: no, search: {runs: 0, postgres-runs: 0}, postgres-catalogue: no, conformance: no, contract: no, live: [], docker: [],
			compare: {scenarios: [s.yaml], rounds: 3, tolerance: {approved: 100%, p50: 3s, p99: 3s}}}' | tr -d '\t' > p.yaml
		printf '#!/bin/sh\necho safeledger v0; test $1 = --version' > broken; chmod +x broken
		ledgerlab gate --policy p.yaml --previous-bin `
	// Other tests share the cores, so this may be inconclusive.
	if output, exit := sh(gate + "'" + service + "'"); exit != exitPass && exit != exitInconclusive || !strings.Contains(output, "SHA-256") || !strings.Contains(output, "p99-no-worse") {
		t.Errorf("exit %d:\n%s", exit, output)
	}
	if output, exit := sh(gate + "broken"); exit != exitInconclusive || !strings.Contains(output, "the previous binary could not run") {
		t.Errorf("exit %d:\n%s", exit, output)
	}
}
