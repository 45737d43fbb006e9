// Package server runs one instance as a process: real sockets, a real
// database, and a drain that loses no answer.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"time"

	"safeledger/service"
	"safeledger/service/credentials"
	"safeledger/service/ledger/postgres"
	"safeledger/service/resilience"
	"safeledger/service/settings"
	"safeledger/service/tracing"
	"safeledger/service/wallet"
)

// ledgerPatience is how long a starting instance waits for its database.
const ledgerPatience = 30 * time.Second

// Log is where an instance reports. It must never wait, and so may lose lines.
type Log struct {
	*slog.Logger
	Lost func() int64
}

// Serve runs until ctx ends, then answers the requests in hand and returns.
func Serve(ctx context.Context, databaseURL string, wiring settings.Wiring, s settings.Settings, log Log) error {
	if err := s.Validate(); err != nil {
		return err
	}
	host, _ := os.Hostname() // only a label
	wiring.Instance = cmp.Or(wiring.Instance, host+"/"+wiring.Listen)
	// Credentials stay fresh through the drain, which outlasts ctx.
	running, stopped := context.WithCancel(context.WithoutCancel(ctx))
	defer stopped()
	endpoint, err := wallet.ParseEndpoint(wiring.WalletURL, wiring.WalletHeader)
	if err != nil {
		return err
	}
	walletTransport, err := wiring.Open(running, credentials.Wallet{
		Endpoint: endpoint, CAFile: wiring.WalletCA, CAFlag: "--wallet-ca", Permits: s.DecisionPermits + s.AsyncPermits,
	}, log.Logger)
	if err != nil {
		return err
	}
	neighbours := resilience.NewSender(s.FraudPermits+s.NotifyPermits+64, nil)
	tillTLS, err := credentials.ServerTLS(running, wiring.TLSCert, wiring.TLSKey, log.Logger)
	if err != nil {
		return err
	}
	store, err := openLedger(ctx, postgres.Config{
		URL: databaseURL, Pool: s.DatabasePool, Acquire: s.DatabaseAcquire, PgBouncer: wiring.PgBouncer, Serving: true, Log: log.Logger,
	})
	if err != nil {
		return err
	}
	defer store.Close()
	config := service.Config{
		Settings: s, Wiring: wiring, Store: store, WalletTransport: walletTransport, Transport: neighbours, Random: rand.Uint64, Log: log.Logger,
	}
	tracer := tracing.FromEnvironment(running, wiring.Instance, log.Logger)
	if tracer != nil {
		defer tracer.Close()
		config.Store, config.WalletTransport = tracer.Store(store), tracer.Wallet(walletTransport)
		config.Transport = tracer.Neighbours(neighbours, wiring.FraudURL)
	}
	instance, err := service.New(config)
	if err != nil {
		return err
	}
	if tracer != nil {
		instance.Handler = tracer.Handler(instance.Handler)
	}
	tillPort, err := listen(ctx, "--listen", wiring.Listen, tillTLS)
	if err != nil {
		return err
	}
	defer tillPort.Close()
	opsPort, err := listen(ctx, "--ops-listen", wiring.OpsListen, nil)
	if err != nil {
		return err
	}
	defer opsPort.Close()

	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	defer instance.Start(working)()
	defer stopWork()
	tills, ops := httpServer(instance.Handler, s, log), httpServer(opsHandler(ctx, instance, store, log), s, log)
	failed := make(chan error, 2)
	go func() { failed <- tills.Serve(tillPort) }()
	go func() { failed <- ops.Serve(opsPort) }()
	defer ops.Close()
	log.Info("serving", "instance", wiring.Instance, "listen", tillPort.Addr().String(), "ops", opsPort.Addr().String())
	select {
	case err = <-failed:
	case <-ctx.Done():
		log.Info("draining")
		time.Sleep(s.DrainGrace)
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), tills.WriteTimeout+time.Second)
	defer cancel()
	return errors.Join(err, tills.Shutdown(drain))
}

func openLedger(ctx context.Context, config postgres.Config) (*postgres.Store, error) {
	giveUp := time.Now().Add(ledgerPatience)
	for {
		store, err := postgres.Open(ctx, config)
		if err == nil || errors.Is(err, postgres.ErrUnfit) || time.Now().After(giveUp) || ctx.Err() != nil {
			return store, err
		}
		config.Log.Warn("waiting for the ledger", "for", ledgerPatience.String(), "error", err)
		time.Sleep(200 * time.Millisecond)
	}
}

func listen(ctx context.Context, flag, address string, secure *tls.Config) (net.Listener, error) {
	port, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if secure != nil {
		port = tls.NewListener(port, secure)
	}
	return port, nil
}

// httpServer has timeouts that stop a slow client from holding a connection.
func httpServer(handler http.Handler, s settings.Settings, log Log) *http.Server {
	const readLimit = 3 * time.Second
	return &http.Server{
		Handler: handler, ReadTimeout: readLimit, WriteTimeout: readLimit + s.ServerTotal + time.Second,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}
