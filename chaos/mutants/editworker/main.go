// Command editworker is the child process of `ledgerlab mutants --generated`, which builds it with
// edits laid over the service. It is not meant to be run by hand.
package main

import (
	"context"
	"fmt"
	"os"

	"safeledger/chaos/mutants/worker"
)

func main() {
	if err := worker.Serve(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "editworker:", err)
		os.Exit(1)
	}
}
