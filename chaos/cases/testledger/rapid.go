package testledger

import (
	"flag"

	_ "pgregory.net/rapid" // for its flags
)

// Property tests repeat exactly, unless -rapid.seed on the command line says otherwise.
func init() {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.nofailfile", "true") != nil {
		panic("rapid has renamed its flags")
	}
}
