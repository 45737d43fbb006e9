package settings

import (
	"maps"
	"slices"

	"github.com/alecthomas/kong"
)

// Parse reads settings given by flag name, as `safeledger serve` would, over the defaults.
func Parse(values map[string]string) (Settings, error) {
	var s Settings
	_, err := kong.Must(&s, kong.NoDefaultHelp()).Parse(Args(values))
	return s, err
}

// Args is values as command-line flags.
func Args(values map[string]string) []string {
	args := make([]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		args = append(args, "--"+name+"="+values[name])
	}
	return args
}

// Names lists the flags that Parse takes.
func Names() []string {
	var names []string
	for _, flag := range kong.Must(&Settings{}, kong.NoDefaultHelp()).Model.Flags {
		names = append(names, flag.Name)
	}
	return names
}
