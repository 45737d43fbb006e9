package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

const (
	envPrefix = "SAFELEDGER"
	// maxSecretFile is the most that the file of a _FILE variable may hold, in bytes.
	maxSecretFile = 64 << 10
)

// flagVariables lists the environment variables that some command's flag can be given in.
func flagVariables(command *kong.Node) (names []string) {
	for _, flag := range command.Flags {
		names = append(names, flag.Envs...)
	}
	for _, child := range command.Children {
		names = append(names, flagVariables(child)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// tidyEnvironment gives each variable the text of the file that its _FILE twin
// names, and takes off the byte-order mark and line ends that secrets come with.
// A twin that is the variable of a flag of its own is left to that flag, which follows the file.
func tidyEnvironment(names []string) error {
	for _, name := range names {
		value, set := os.LookupEnv(name)
		if path := strings.TrimSpace(os.Getenv(name + "_FILE")); path != "" && !slices.Contains(names, name+"_FILE") {
			if value != "" {
				return fmt.Errorf("%s and %[1]s_FILE are both set; keep one", name)
			}
			var err error
			if value, err = readSecret(path); err != nil {
				return fmt.Errorf("%s_FILE: %w", name, err)
			}
		} else if !set {
			continue
		}
		if err := os.Setenv(name, tidy(value)); err != nil {
			return fmt.Errorf("%s_FILE names a file that is not UTF-8 text", name)
		}
	}
	return nil
}

func tidy(value string) string { return strings.TrimSpace(strings.TrimPrefix(value, "\uFEFF")) }

func readSecret(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSecretFile+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxSecretFile:
		return "", fmt.Errorf("%s is over 64 KiB", path)
	case tidy(string(text)) == "":
		return "", fmt.Errorf("%s is empty", path)
	}
	return string(text), nil
}

// strayVariables lists the variables that look like ours and set no flag. They are
// not refused, since Kubernetes makes some of its own for a service named safeledger.
func strayVariables(known []string) (names []string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(strings.ToUpper(name), envPrefix+"_") && !slices.Contains(known, name) && !slices.Contains(known, strings.TrimSuffix(name, "_FILE")) {
			names = append(names, name)
		}
	}
	return names
}
