package testkit

import (
	"cmp"
	"flag"
	"os"

	_ "pgregory.net/rapid" // for its flags
)

// Property tests repeat exactly, unless RAPID_SEED or -rapid.seed names another seed. Zero means a random one.
func init() {
	if flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")) != nil || flag.Set("rapid.nofailfile", "true") != nil {
		panic("rapid has renamed its flags")
	}
}
