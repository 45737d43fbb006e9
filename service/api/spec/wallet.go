package spec

import _ "embed" // for the OpenAPI files

// WalletV1 is the OpenAPI description of the wallet's debits, credits and balances.
//
//go:embed wallet-v1.yaml
var WalletV1 []byte

// WalletV2 is the OpenAPI description of the wallet's holds.
//
//go:embed wallet-v2.yaml
var WalletV2 []byte
