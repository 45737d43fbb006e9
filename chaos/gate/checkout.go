package gate

import (
	"context"
	"errors"
	"os/exec"
	"strings"
)

// findCheckout returns the top of the checkout that holds the working directory.
func findCheckout(ctx context.Context) (string, error) {
	output, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Path}} {{.Dir}}").Output()
	dir, ours := strings.CutPrefix(strings.TrimSpace(string(output)), "safeledger ")
	if err != nil || !ours {
		return "", errors.New("it needs Go, and a checkout of SafeLedger as the working directory")
	}
	return dir, nil
}
