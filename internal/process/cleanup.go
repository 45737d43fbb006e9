package process

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Cleanup is a stack of things to undo. Its zero value is empty.
type Cleanup struct {
	mu    sync.Mutex
	steps []func() error
}

// Add pushes a step.
func (c *Cleanup) Add(step func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steps = append(c.steps, step)
}

// Close runs every step once, newest first, also when some fail.
func (c *Cleanup) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	for _, step := range slices.Backward(c.steps) {
		err = errors.Join(err, step())
	}
	c.steps = nil
	return err
}

// CloseOnError is for a constructor to defer, with its named error result.
func (c *Cleanup) CloseOnError(err *error) {
	if *err != nil {
		*err = errors.Join(*err, c.Close())
	}
}

// Port reserves a port on host until Close.
func (c *Cleanup) Port(ctx context.Context, host string) (Port, error) {
	port, err := ReservePort(ctx, host)
	if err == nil {
		c.Add(port.Release)
	}
	return port, err
}

// Log opens a log until Close.
func (c *Cleanup) Log(dir, name string) (Log, error) {
	log, err := OpenLog(dir, name)
	if err == nil {
		c.Add(log.Close)
	}
	return log, err
}

// TempDir makes a temporary folder that lasts until Close.
func (c *Cleanup) TempDir(purpose string) (string, error) {
	dir, remove, err := TempDir("", purpose)
	if err == nil {
		c.Add(remove)
	}
	return dir, err
}

// Serve serves handler on a free loopback port until Close, and returns its host:port.
func (c *Cleanup) Serve(ctx context.Context, handler http.Handler) (addr string, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(Loopback, "0"))
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	c.Add(server.Close)
	return listener.Addr().String(), nil
}
