package testkit

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Authority is a private CA.
type Authority struct {
	File string // holds its certificate
	Pool *x509.CertPool

	t    testing.TB
	cert *x509.Certificate
	key  ed25519.PrivateKey
}

// NewAuthority makes a CA that nothing else trusts.
func NewAuthority(t testing.TB) *Authority {
	a := &Authority{t: t, Pool: x509.NewCertPool()}
	cert, key := a.Issue("authority")
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	Must(t, err)
	a.cert, a.key, a.File = pair.Leaf, pair.PrivateKey.(ed25519.PrivateKey), Saved(t, cert)
	a.Pool.AddCert(a.cert)
	return a
}

// Issue makes a certificate and its key, as PEM, for a client or for a server on 127.0.0.1.
func (a *Authority) Issue(name string) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	Must(a.t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotAfter: time.Now().Add(24 * time.Hour), IsCA: a.cert == nil, BasicConstraintsValid: true,
	}
	parent, signer := a.cert, a.key
	if parent == nil {
		parent, signer = template, private
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, public, signer)
	Must(a.t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	Must(a.t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

// Serve starts a TLS server that wants a client certificate from this CA, and returns its URL.
func (a *Authority) Serve(handler http.HandlerFunc) string {
	cert, key := a.Issue("server")
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	Must(a.t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: a.Pool}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	a.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Saved writes text to a new temporary file, and returns its path.
func Saved(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "saved")
	Save(t, path, text)
	return path
}

// Save writes text to a file.
func Save(t testing.TB, path, text string) { Must(t, os.WriteFile(path, []byte(text), 0o600)) }
