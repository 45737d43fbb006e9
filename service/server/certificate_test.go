package server

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"math/big"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"safeledger/internal/testkit"
)

// issue writes a certificate and its key into one file.
func issue(t *testing.T, file string, serial int64) {
	public, private, err := ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial)}
	cert, err := x509.CreateCertificate(nil, template, template, public, private)
	testkit.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.Must(t, err)
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	testkit.Must(t, os.WriteFile(file, pair, 0o600))
}

func TestARenewedCertificateIsUsedAndABrokenOneIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "pair.pem")
		issue(t, file, 1)
		config, err := tlsConfig(file, file, slog.New(slog.DiscardHandler))
		testkit.Must(t, err)
		shownLater := func() int64 {
			time.Sleep(rereadEvery + time.Second)
			_, _ = config.GetCertificate(nil) // This handshake starts the reading.
			synctest.Wait()
			shown, err := config.GetCertificate(nil)
			testkit.Must(t, err)
			return shown.Leaf.SerialNumber.Int64()
		}
		testkit.Must(t, os.WriteFile(file, []byte("half written"), 0o600))
		testkit.Equal(t, "while the file is broken", shownLater(), 1)
		issue(t, file, 2)
		testkit.Equal(t, "after the renewal", shownLater(), 2)
	})
}
