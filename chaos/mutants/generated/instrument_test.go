package generated_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/go/packages"

	"safeledger/chaos/mutants/edits"
	"safeledger/chaos/mutants/generated"
	"safeledger/internal/testkit"
)

func TestTheServiceTypeChecksWithEveryEditCompiledIn(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	testkit.Must(t, err)
	all, err := edits.List(t.Context(), checkout, generated.Packages, edits.Selection{})
	testkit.Must(t, err)
	overlay := map[string][]byte{}
	for _, rewrite := range edits.Instrument(all) {
		overlay[filepath.Join(checkout, rewrite.File)] = []byte(rewrite.After)
	}
	var patterns []string
	for _, folder := range generated.Packages {
		patterns = append(patterns, "./"+folder)
	}
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: checkout, Mode: packages.LoadSyntax, Overlay: overlay}, patterns...)
	testkit.Must(t, err)
	testkit.Equal(t, "errors", packages.PrintErrors(loaded), 0)
}
