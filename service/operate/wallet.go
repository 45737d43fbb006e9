package operate

import (
	"context"
	"log/slog"
	"time"

	"safeledger/service/credentials"
	"safeledger/service/metrics"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// lookupLimit is longer than a till's: an operator would rather wait than not know.
const lookupLimit = 5 * time.Second

// WalletLookup is a client for lookups, from the wallet flags that `serve` takes too.
func WalletLookup(ctx context.Context, address string, headers []string, caFile string, flags credentials.Flags) (*wallet.Client, error) {
	endpoint, err := wallet.ParseEndpoint(address, headers)
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.DiscardHandler)
	transport, err := flags.Open(ctx, credentials.Wallet{Endpoint: endpoint, CAFile: caFile, CAFlag: "--wallet-ca", Permits: 1}, log)
	if err != nil {
		return nil, err
	}
	transport.AwaitCredentials(ctx, lookupLimit)
	return &wallet.Client{
		Dependency: &resilience.Dependency{Endpoint: endpoint, Transport: transport, Bulkhead: resilience.NewBulkhead(1)},
		Look:       lookupLimit, Metrics: metrics.New(lookupLimit), Log: log,
	}, nil
}
