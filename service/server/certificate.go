package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// rereadEvery is how often the certificate's files are read again, so that a renewal needs no restart.
const rereadEvery = 10 * time.Second

// certificate is what tills are shown.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	readAt  time.Time
}

func tlsConfig(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	if certFile == "" {
		return nil, nil
	}
	c := &certificate{certFile: certFile, keyFile: keyFile, log: log}
	return &tls.Config{GetCertificate: c.get, MinVersion: tls.VersionTLS12}, c.read()
}

func (c *certificate) read() error {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current, c.readAt = &pair, time.Now()
	return nil
}

// get never waits for a file. A pair that cannot be read, such as one half renewed, leaves the last good one in use.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > rereadEvery {
		c.readAt = time.Now()
		go func() {
			if err := c.read(); err != nil {
				c.log.Error("the certificate cannot be read again, so the last one stays in use", "error", err)
			}
		}()
	}
	return c.current, nil
}
