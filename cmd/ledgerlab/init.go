package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/alecthomas/kong"

	"safeledger/scenarios"
)

func init() {
	commands = append(commands, kong.DynamicCommand("init", "Write a commented scenario to start from.", "", &initCommand{}))
}

type initCommand struct {
	File string `arg:"" optional:"" default:"scenario.yaml" help:"A new file (default: scenario.yaml)."`
}

func (*initCommand) Help() string {
	return "Example:\n\n  ledgerlab init incident.yaml && ledgerlab run incident.yaml"
}

func (c *initCommand) Run() error {
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return badInput(fmt.Errorf("%s is there already; name another file", c.File))
	} else if err != nil {
		return badInput(err)
	}
	_, err = file.WriteString(scenarios.Starter)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. Edit it, and give it to `ledgerlab run`.\n", c.File)
	return nil
}
