package credentials

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"strings"
)

// ServerTLS is the TLS of the tills' port. It follows its two files until ctx ends. With no certFile it is nil.
func ServerTLS(ctx context.Context, certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	if certFile == "" {
		return nil, nil
	}
	cert, key := file{"--tls-cert", certFile}, file{"--tls-key", keyFile}
	pair, err := watch(ctx, log, func(texts []string) (*tls.Certificate, error) { return parsePair(cert, key, texts[0], texts[1]) }, cert, key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return pair(), nil },
	}, nil
}

// clientTLS follows the files of a client's TLS. The authorities in ca are
// trusted instead of the system's, or with alsoSystem beside them.
func (f Flags) clientTLS(ctx context.Context, log *slog.Logger, ca file, alsoSystem bool) (func() *tls.Config, error) {
	cert, key := file{"--wallet-cert", f.WalletCert}, file{"--wallet-key", f.WalletKey}
	return watch(ctx, log, func(texts []string) (*tls.Config, error) {
		// Each change starts a new session cache, since a resumed session would keep the old certificate's identity.
		config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
		if ca.path != "" {
			config.RootCAs = x509.NewCertPool()
			if alsoSystem {
				if system, err := x509.SystemCertPool(); err == nil {
					config.RootCAs = system
				}
			}
			if err := checkPEM(ca, texts[0]); err != nil {
				return nil, err
			}
			if !config.RootCAs.AppendCertsFromPEM([]byte(texts[0])) {
				return nil, fmt.Errorf("%s: %s holds no PEM certificate", ca.flag, ca.path)
			}
		}
		if cert.path == "" {
			return config, nil
		}
		pair, err := parsePair(cert, key, texts[1], texts[2])
		// Config.Certificates would silently hold back a certificate whose issuer the server does not list.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair, nil }
		return config, err
	}, ca, cert, key)
}

func parsePair(cert, key file, certText, keyText string) (*tls.Certificate, error) {
	if err := checkPEM(cert, certText); err != nil {
		return nil, err
	}
	if strings.Contains(keyText, "ENCRYPTED PRIVATE KEY") || strings.Contains(keyText, "4,ENCRYPTED") {
		return nil, fmt.Errorf("%s: %s is encrypted; give the key without a passphrase", key.flag, key.path)
	}
	pair, err := tls.X509KeyPair([]byte(certText), []byte(keyText))
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", cert.flag, key.flag, err)
	}
	return &pair, nil
}

// checkPEM refuses a file with an unfinished block. Package tls would skip it, and use half a chain.
func checkPEM(f file, text string) error {
	whole := 0
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		whole++
	}
	if strings.Count("\n"+text, "\n-----BEGIN") > whole {
		return fmt.Errorf("%s: %s has a PEM block that is cut short or damaged", f.flag, f.path)
	}
	return nil
}
