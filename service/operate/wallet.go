package operate

import (
	"log/slog"
	"time"

	"safeledger/service/metrics"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// lookupLimit is longer than a till's: an operator would rather wait than not know.
const lookupLimit = 5 * time.Second

// WalletLookup is a client for lookups, from the wallet flags that `serve` takes too.
func WalletLookup(address string, headers []string, caFile string) (*wallet.Client, error) {
	base, header, err := resilience.Endpoint("--wallet-url", address, headers)
	if err != nil {
		return nil, err
	}
	transport, err := resilience.NewTransport(1, caFile)
	if err != nil {
		return nil, err
	}
	return &wallet.Client{
		Dependency: &resilience.Dependency{Transport: transport, Header: header, Bulkhead: resilience.NewBulkhead(1)},
		Base:       base, Look: lookupLimit, Metrics: metrics.New(lookupLimit), Log: slog.New(slog.DiscardHandler),
	}, nil
}
