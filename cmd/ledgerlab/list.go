package main

import (
	"os"

	"github.com/alecthomas/kong"

	"safeledger/chaos/gate"
)

func init() {
	commands = append(commands, kong.DynamicCommand("list", "List the scenarios, faults and invariants.", "", &listCommand{}))
}

type listCommand struct{}

func (*listCommand) Help() string { return "Example:\n\n  ledgerlab list" }

func (*listCommand) Run() error { return gate.List(os.Stdout) }
