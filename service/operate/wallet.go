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
	endpoint, err := wallet.ParseEndpoint(address, headers, caFile)
	if err != nil {
		return nil, err
	}
	transport, err := resilience.NewSender(1, caFile)
	if err != nil {
		return nil, err
	}
	return &wallet.Client{
		Dependency: &resilience.Dependency{Endpoint: endpoint, Transport: transport, Bulkhead: resilience.NewBulkhead(1)},
		Look:       lookupLimit, Metrics: metrics.New(lookupLimit), Log: slog.New(slog.DiscardHandler),
	}, nil
}
