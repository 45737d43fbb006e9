package gate

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"safeledger/invariants"
	"safeledger/scenarios"
	"safeledger/scenarios/fault"
)

// List prints the scenarios and the faults, each with its worlds, and the invariants.
func List(out io.Writer) error {
	catalogue, err := scenarios.Catalogue()
	regressions, regressionsErr := scenarios.Regressions()
	if err := errors.Join(err, regressionsErr); err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, runsIn func(world string) bool, about string) {
		fmt.Fprint(table, name, "\t")
		for _, world := range []string{fault.Sim, fault.Live, fault.Docker} {
			cell := "-"
			if runsIn(world) {
				cell = "yes"
			}
			fmt.Fprint(table, cell, "\t")
		}
		fmt.Fprintln(table, about)
	}
	fmt.Fprintln(table, "SCENARIO\tSIM\tLIVE\tDOCKER\tABOUT")
	for _, s := range slices.Concat(catalogue, regressions) {
		row(s.Name, func(world string) bool { return s.RunsIn(world) == nil }, s.About)
	}
	fmt.Fprintln(table, "\nFAULT\tSIM\tLIVE\tDOCKER\tABOUT")
	for _, kind := range fault.Definitions() {
		row(string(kind.Kind), func(world string) bool { return slices.Contains(kind.Worlds, world) }, kind.About)
	}
	fmt.Fprintln(table, "\nINVARIANT\tHOLDS WHEN")
	for _, invariant := range invariants.All {
		fmt.Fprintf(table, "%s\t%s\n", invariant.Name, invariant.Holds)
	}
	return table.Flush()
}
