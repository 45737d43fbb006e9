package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
	"safeledger/internal/outdir"
	"safeledger/internal/yamlfile"
	"safeledger/invariants/history"
	"safeledger/invariants/verdict"
	"safeledger/reports/page"
	"safeledger/reports/whatif"
	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// The assumptions that were taken from a ledger, and what that file held before.
const (
	derivedFile  = "assumptions.yaml"
	previousFile = "assumptions.previous.yaml"
)

// optionalFile is a flag whose value may be left out.
type optionalFile struct {
	given bool
	path  string
}

func (f *optionalFile) Decode(ctx *kong.DecodeContext) error {
	if f.given = true; !ctx.Scan.Peek().IsValue() {
		return nil
	}
	if err := ctx.Scan.PopValueInto("file", &f.path); err != nil || strings.TrimSpace(f.path) != "" {
		return err
	}
	return errors.New("the file's name is empty")
}

// whatIfInput is assumptions and, if a ledger was read, what came from it.
type whatIfInput struct {
	*whatif.Assumptions
	past    *whatif.Past
	origins []whatif.Origin
	notes   []string // for the terminal
}

func (c *exposureCommand) whatIf(ctx context.Context) error {
	in, err := c.assumptions(ctx)
	if err != nil {
		return err
	}
	// The folder is made first, so that a bad path is reported before the long sweep and not after it.
	if err := errors.Join(os.MkdirAll(c.Out, 0o755), outdir.Free(c.Out, page.Index, whatif.CSV)); err != nil {
		return badInput(err)
	}
	progress := gate.NewProgress(os.Stderr, "what-if trials", in.Runs())
	trials, err := in.Sweep(ctx, progress.Step)
	progress.Close()
	if err != nil {
		return err
	}
	report := whatif.New(in.Assumptions, trials)
	report.Past, report.Origins = in.past, in.origins
	err = report.Confirm(ctx)
	if violation, ok := errors.AsType[*whatif.ViolationError](err); ok {
		saved, saveErr := outdir.Keep(c.Out, "what-if", history.Extension, violation.History.Save)
		fmt.Fprintf(os.Stderr, "%v\nTo see why: ledgerlab check %s\n", err, filepath.Join(c.Out, saved))
		return cmp.Or(saveErr, conclude(verdict.Fail))
	} else if err != nil {
		return err
	}
	if err := report.Write(c.Out); err != nil {
		return err
	}
	lines := slices.Concat(report.Conclusion(), report.Warnings(), in.notes)
	if report.Contradicted() {
		printSummary(c.Out, lines)
		return conclude(verdict.Inconclusive)
	}
	if report.Advised != nil {
		lines = append(lines, "To apply it: "+report.Command(report.Advised))
	}
	printSummary(c.Out, lines)
	return nil
}

func (c *exposureCommand) assumptions(ctx context.Context) (in whatIfInput, err error) {
	if c.Source.Name != nil {
		return in, badInput(errors.New("--what-if makes its own runs; leave out the run"))
	}
	l, err := c.Source.ledger(ctx)
	switch {
	case err != nil:
		return in, err
	case l != nil:
		defer l.Close()
		return c.assumptionsWithLedger(ctx, l)
	case c.WhatIf.path == "":
		return in, badInput(errors.New("--what-if needs a file of assumptions, or --database-url to take them from"))
	}
	data, err := yamlfile.ReadFile(c.WhatIf.path)
	if err == nil {
		in.Assumptions, err = whatif.Parse(c.WhatIf.path, data)
	}
	return in, badInput(err)
}

// assumptionsWithLedger completes the file from the ledger. If the file does not exist, it is made.
func (c *exposureCommand) assumptionsWithLedger(ctx context.Context, l *openLedger) (in whatIfInput, err error) {
	path := filepath.Join(c.Out, derivedFile)
	var data []byte
	if c.WhatIf.path != "" {
		if data, err = yamlfile.ReadFile(c.WhatIf.path); errors.Is(err, fs.ErrNotExist) {
			path = c.WhatIf.path
		} else if err != nil {
			return in, badInput(err)
		}
	}
	draft, err := whatif.ParseDraft(c.WhatIf.path, data)
	if err != nil {
		return in, badInput(err)
	}
	observer, err := observeLedger(ctx, l)
	if err != nil {
		return in, err
	}
	if draft.KeepFigures {
		path = c.WhatIf.path
		in.notes = []string{"The file has keep-figures, so the ledger was used only to replay its outages."}
	} else {
		derived, err := observer.Derive(draft)
		if err == nil {
			err = saveDerived(path, derived.Text)
		}
		if err != nil {
			return in, badInput(err)
		}
		data, in.origins = derived.Text, derived.Origins
		in.notes = []string{"The ledger's figures are in " + path + ". Edit that file, and pass it to --what-if."}
	}
	if in.Assumptions, err = whatif.Parse(path, data); err != nil {
		return in, badInput(err)
	}
	in.past = observer.Past(in.Currency)
	return in, nil
}

func observeLedger(ctx context.Context, l *openLedger) (*whatif.Observer, error) {
	const paymentsPerStep = 1000
	progress := gate.NewProgress(os.Stderr, "thousands of payments read", 0)
	defer progress.Close()
	observer, from := whatif.NewObserver(l.from)
	read := 0
	return observer, l.ExportSales(ctx, ledger.Range{From: from, To: l.to}, func(p *payment.Payment) {
		observer.Payment(p)
		if read++; read%paymentsPerStep == 0 {
			progress.Step()
		}
	}, observer.Switches)
}

// saveDerived sets aside what the file held before, because somebody may have edited it. For the same
// reason it replaces nothing that was set aside earlier.
func saveDerived(path string, text []byte) error {
	if old, err := os.ReadFile(path); err == nil && !bytes.Equal(old, text) {
		aside := filepath.Join(filepath.Dir(path), previousFile)
		for n := 2; exists(aside); n++ {
			aside = filepath.Join(filepath.Dir(path), strings.TrimSuffix(previousFile, ".yaml")+"~"+strconv.Itoa(n)+".yaml")
		}
		if err := os.Rename(path, aside); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
