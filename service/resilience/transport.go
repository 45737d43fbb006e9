package resilience

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"
)

// NewTransport keeps an idle connection for every permit, and uses no proxy: "no
// connection" must mean that the request went nowhere.
func NewTransport(permits int, caFile string) (*http.Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("--wallet-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--wallet-ca: %s holds no PEM certificate", caFile)
		}
	}
	// A dial outlives the call that started it, so it needs limits of its own.
	const connectLimit = 3 * time.Second
	return &http.Transport{
		DialContext: (&net.Dialer{Timeout: connectLimit}).DialContext, TLSHandshakeTimeout: connectLimit, TLSClientConfig: config,
		MaxIdleConnsPerHost: permits, IdleConnTimeout: 30 * time.Second, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10,
	}, nil
}
