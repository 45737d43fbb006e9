package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"safeledger/reports/run"
)

// reportKeeper is a command that sometimes leaves an earlier report alone at its start.
type reportKeeper interface{ keepsReport() bool }

func (c *exposureCommand) keepsReport() bool { return c.Example }
func (c *mutantsCommand) keepsReport() bool  { return c.Generated && c.Edits.List }
func (*mergeCommand) keepsReport() bool      { return true } // It may be among those that are merged. Run then clears it.

// clearEarlierReport empties the command's --out of its last verdict, before anything can go wrong.
func clearEarlierReport(line *kong.Context) error {
	if keeper, is := line.Selected().Target.Addr().Interface().(reportKeeper); is && keeper.keepsReport() {
		return nil
	}
	for _, flag := range line.Selected().Flags {
		if flag.Name == "out" {
			return run.Clear(flag.Target.String())
		}
	}
	return nil
}

// clearAfterBadUsage is clearEarlierReport for a command line that could not be parsed. The parser stops
// at the first mistake, so --out is looked for here.
func clearAfterBadUsage(app *kong.Application, args []string) error {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	var out string
	for _, command := range app.Children {
		for _, flag := range command.Flags {
			if flag.Name == "out" && len(args) > 0 && command.Name == args[0] {
				out = flag.Default
			}
		}
	}
	for i, arg := range args {
		if value, found := strings.CutPrefix(arg, "--out="); found {
			out = value
		} else if arg == "--out" && i+1 < len(args) {
			out = args[i+1]
		}
	}
	if out == "" {
		return nil
	}
	return run.Clear(out)
}
