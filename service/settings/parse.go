package settings

import (
	"maps"
	"slices"
	"sync"

	"github.com/alecthomas/kong"
)

// Building a parser costs more than simulating a small scenario, so there is one. It resets parsed each time.
var (
	parsing sync.Mutex
	parsed  Settings
	parser  = sync.OnceValue(func() *kong.Kong { return kong.Must(&parsed, kong.NoDefaultHelp()) })
)

// Parse reads settings given by flag name, as `safeledger serve` would, over the defaults.
func Parse(values map[string]string) (Settings, error) {
	parsing.Lock()
	defer parsing.Unlock()
	_, err := parser().Parse(Args(values))
	return parsed, err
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
	for _, flag := range parser().Model.Flags {
		names = append(names, flag.Name)
	}
	return names
}
