package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"safeledger/service"
	"safeledger/service/api"
	"safeledger/service/ledger/postgres"
	"safeledger/service/wallet"
)

// opsHandler serves metrics and probes. Readiness ignores the wallet: in its
// outage every instance is needed, to decline quickly or to stand in.
func opsHandler(serving context.Context, instance *service.Service, store *postgres.Store, log Log) http.Handler {
	instance.Metrics.WatchLog(log.Lost)
	instance.Metrics.WatchDatabase(store.Unfit, store.Fenced, store.Checks)
	instance.Metrics.WatchPool("database", store.Connections)
	instance.Metrics.StartAtZero(wallet.Operations, wallet.Kinds, api.ProblemCodes())
	registry := instance.Metrics.Registry
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if serving.Err() != nil {
			http.Error(w, "draining", http.StatusServiceUnavailable)
		} else if err := store.Ready(); errors.Is(err, postgres.ErrFenced) {
			http.Error(w, "the ledger is fenced; `safeledger recover status` says why", http.StatusServiceUnavailable)
		} else if err != nil {
			log.Warn("not ready", "error", err)
			http.Error(w, "no payment could commit now; the log says why", http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ready")
		}
	})
	return mux
}
