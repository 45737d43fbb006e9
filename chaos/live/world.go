package live

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"safeledger/chaos"
	"safeledger/internal/process"
	"safeledger/invariants/history"
	"safeledger/service/ledger"
	"safeledger/walletsim"
)

// World is a chaos.World of real programs.
type World struct {
	site      *Site
	ledger    *ledgerDatabase
	wallet    walletsim.Control
	tills     *tillTransport
	instances []*instance
	witness   *chaos.Witness

	walletAddr  string
	recoverFrom func(chaos.Setback) error
	rollout     rollout
}

func (w *World) start(ctx context.Context, setup chaos.Setup) error {
	w.witness = setup.Witness
	for _, f := range setup.Scenario.Faults {
		if err := w.ledger.supports(f.Kind); err != nil {
			return err
		}
	}
	var (
		steps errgroup.Group
		peers peers
	)
	steps.Go(func() error { return w.ledger.open(ctx, setup, w.site) })
	steps.Go(func() (err error) { peers.wallet, err = w.startWallet(ctx, setup.Wallet); return err })
	steps.Go(func() (err error) { peers.neighbours, err = w.site.Cleanup.Serve(ctx, setup.Neighbours); return err })
	if err := steps.Wait(); err != nil {
		return err
	}
	w.walletAddr, w.recoverFrom = peers.wallet, setup.Recover
	w.instances = make([]*instance, max(setup.Scenario.Instances, 1))
	for i := range w.instances {
		steps.Go(func() (err error) {
			if w.instances[i], err = w.newInstance(ctx, i+1, setup.Scenario, peers); err != nil {
				return err
			}
			return w.instances[i].ensureReady(ctx)
		})
	}
	return steps.Wait()
}

func (w *World) newSlot(ctx context.Context, name, program string) (Slot, process.Log, error) {
	log, err := w.site.Cleanup.Log(w.site.LogDir, name)
	if err != nil {
		return Slot{}, log, err
	}
	slot, err := w.site.NewSlot(ctx, program, log)
	return slot, log, err
}

func (w *World) startWallet(ctx context.Context, config walletsim.Config) (addr string, err error) {
	if own := w.site.OwnWallet; own != nil {
		w.wallet = own
		return w.site.Cleanup.Serve(ctx, own)
	}
	file := filepath.Join(w.site.Dir, "wallet.yaml")
	if err := config.WriteFile(file); err != nil {
		return "", err
	}
	slot, log, err := w.newSlot(ctx, "wallet", Wallet)
	if err != nil {
		return "", err
	}
	wallet, err := slot.Start(nil, []string{"serve", "--listen=" + slot.API, "--control-listen=" + slot.Ops, "--config=" + file})
	if err != nil {
		return "", err
	}
	w.site.Cleanup.Add(wallet.Stop)
	w.wallet = walletsim.NewRemote("http://" + slot.Ops)
	return slot.API, log.Explain(process.Await(ctx, wallet.Done(), process.Answers("http://"+slot.Ops+"/healthz")))
}

// Tills implements chaos.World.
func (w *World) Tills() http.RoundTripper { return w.tills }

// URL implements chaos.World.
func (w *World) URL(instance int) string { return "http://" + w.instances[instance-1].till.Addr() }

// OpsURL is the base of an instance's /metrics, /healthz and /readyz. No link lies in between.
func (w *World) OpsURL(instance int) string { return w.instances[instance-1].opsURL() }

// DatabaseURL is where the harness itself connects to the ledger's database.
func (w *World) DatabaseURL() string { return w.ledger.harnessURL }

// Wallet implements chaos.World.
func (w *World) Wallet() walletsim.Control { return w.wallet }

// Ledger implements chaos.World.
func (w *World) Ledger() ledger.Admin { return w.ledger.store }

// Inspect implements chaos.World. It reads the instances' logs. Their metrics also count what a busy machine does to them, so those are not judged.
func (w *World) Inspect() []history.Reading {
	for i, in := range w.instances {
		text, err := os.ReadFile(in.log.Name())
		if err != nil {
			w.witness.Flaw("an instance's log cannot be read: " + err.Error())
		}
		for line := range strings.Lines(string(text)) {
			if at, note, ok := readLogLine(line); ok {
				note.Instance = i + 1
				w.witness.Note(at, at, note)
			}
			if chaos.Private(line) {
				w.witness.Flaw("a line of the log has a key or an account number: " + line)
			}
		}
	}
	return nil
}

var breakerNotClosed = regexp.MustCompile(`(?m)^safeledger_breaker_state(\{.*\})? [1-9]`)

// OpenBreakers implements chaos.World.
func (w *World) OpenBreakers(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var (
		open    atomic.Int32
		scrapes errgroup.Group
	)
	for _, in := range w.instances {
		if in.reachable() {
			scrapes.Go(func() error {
				page, err := process.Get(ctx, in.opsURL()+"/metrics")
				if breakerNotClosed.Match(page) {
					open.Add(1)
				}
				return err
			})
		}
	}
	_ = scrapes.Wait() // An instance that did not answer counts as unreachable.
	return int(open.Load())
}

// Close implements chaos.World. It also reports an instance that exited unexpectedly.
func (w *World) Close() error {
	var err error
	for _, in := range w.instances {
		err = errors.Join(err, in.unexpectedExit())
	}
	w.tills.close()
	return errors.Join(err, w.site.Cleanup.Close())
}
