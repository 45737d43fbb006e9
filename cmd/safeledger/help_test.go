package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"safeledger/internal/testkit"

	"github.com/alecthomas/kong"
)

var commandLine = regexp.MustCompile(`(?m)^\s*safeledger (\w[^#\n]*)`)

// parses checks every command line in text, and returns the commands that they name.
func parses(t *testing.T, text string) (commands []string) {
	t.Setenv("SAFELEDGER_DATABASE_URL", "postgres://127.0.0.1/unused")
	for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", ""), -1) {
		words := csv.NewReader(strings.NewReader(strings.Join(strings.Fields(strings.NewReplacer("$ID", exampleID, "$REFUNDED_ID", exampleID).Replace(line[1])), " ")))
		words.Comma = ' '
		args, err := words.Read()
		testkit.Must(t, err)
		if parsed, err := newParser(t.Context()).Parse(args); err != nil {
			t.Errorf("%s: %v", line[0], err)
		} else {
			commands = append(commands, parsed.Command())
		}
	}
	return commands
}

func TestEveryCommandsHelpHasAnExampleOfItThatParses(t *testing.T) {
	var check func(*kong.Node)
	check = func(parent *kong.Node) {
		for _, command := range parent.Children {
			if !slices.ContainsFunc(parses(t, command.Detail), func(c string) bool { return strings.HasPrefix(c, command.Path()) }) {
				t.Errorf("%s has no example", command.Path())
			}
			check(command)
		}
	}
	check(newParser(t.Context()).Model.Node)
}

func TestTheManualsCommandLinesParse(t *testing.T) {
	for _, page := range []string{"operations", "runbook", "events", "reconciliation"} {
		text, err := os.ReadFile(filepath.Join("../../docs", page+".md"))
		testkit.Must(t, err)
		if len(parses(t, string(text))) == 0 {
			t.Errorf("%s shows no command", page)
		}
	}
}

func TestTheSettingsPageListsEveryFlagOfServe(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	testkit.Must(t, err)
	commands := newParser(t.Context()).Model.Children
	serve := commands[slices.IndexFunc(commands, func(n *kong.Node) bool { return n.Name == "serve" })]
	for _, flag := range serve.Flags {
		value := "`" + flag.Default + "`"
		if flag.Default == "" {
			value = cmp.Or(map[bool]string{true: "required"}[flag.Required], "none")
		}
		if row := fmt.Sprintf("| `--%s` | %s | %s |\n", flag.Name, value, flag.Help); !strings.Contains(string(page), row) {
			t.Errorf("missing row: %s", row)
		}
	}
	testkit.Equal(t, "rows", strings.Count(string(page), "\n| `--"), len(serve.Flags))
}
