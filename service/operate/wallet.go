package operate

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"safeledger/service/metrics"
	"safeledger/service/resilience"
	"safeledger/service/wallet"
)

// lookupLimit is longer than a till's: an operator would rather wait than not know.
const lookupLimit = 5 * time.Second

// WalletLookup is a client for lookups, from the wallet flags that `serve` takes too.
func WalletLookup(address string, headers []string, caFile string) (*wallet.Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" {
		return nil, errors.New("--wallet-url must be a URL that starts with http:// or https://")
	}
	carrier := http.Request{Header: http.Header{}}
	if base.User != nil {
		password, _ := base.User.Password()
		carrier.SetBasicAuth(base.User.Username(), password)
	}
	for _, line := range headers {
		name, value, found := strings.Cut(line, ":")
		if !found {
			return nil, errors.New("--wallet-header is not of the form 'NAME: VALUE'")
		}
		carrier.Header.Set(name, strings.TrimSpace(value))
	}
	trust := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if trust.RootCAs = x509.NewCertPool(); err != nil || !trust.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.Join(fmt.Errorf("--wallet-ca: no PEM certificate could be read from %s", caFile), err)
		}
	}
	return &wallet.Client{
		Dependency: &resilience.Dependency{Transport: &http.Transport{TLSClientConfig: trust}, Header: carrier.Header, Bulkhead: resilience.NewBulkhead(1)},
		Base:       base, Look: lookupLimit, Metrics: metrics.New(lookupLimit), Log: slog.New(slog.DiscardHandler),
	}, nil
}
