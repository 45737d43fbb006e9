// Package spec holds the OpenAPI files, the source of truth for both APIs.
package spec

import _ "embed" // for go:embed

// Till is the API that the service offers.
//
//go:embed till.yaml
var Till []byte
