package live

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"safeledger/chaos"
	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/scenarios"
	"safeledger/service/settings"
)

// peers are the addresses that an instance calls, besides the database's.
type peers struct{ wallet, neighbours string }

// neighbourFlags are the flags of `safeledger serve` that name each neighbour.
var neighbourFlags = map[string]string{"fraud": "fraud-url", "notify": "notify-url", "sink": "outbox-url"}

// newInstance gives an instance its slot, links of its own and its command line.
func (w *World) newInstance(ctx context.Context, n int, s *scenarios.Scenario, p peers) (*instance, error) {
	name := "instance-" + strconv.Itoa(n)
	slot, log, err := w.newSlot(ctx, name, Service)
	if err != nil {
		return nil, err
	}
	in := &instance{slot: slot, log: log, databaseFaulty: w.ledger.faulty}
	if s.Upgrades() {
		if err := w.startOnPrevious(in, name); err != nil {
			return nil, err
		}
	}
	// Only the harness's tills use the first link, so it listens on loopback.
	if in.till, err = w.openLink(ctx, in, process.Loopback, slot.API); err != nil {
		return nil, err
	}
	if in.wallet, err = w.openLink(ctx, in, w.site.Host, p.wallet); err != nil {
		return nil, err
	}
	if in.neighbours, err = w.openLink(ctx, in, w.site.Host, p.neighbours); err != nil {
		return nil, err
	}
	for _, addr := range w.ledger.Addrs {
		l, err := w.openLink(ctx, in, w.site.Host, addr)
		if err != nil {
			return nil, err
		}
		in.database = append(in.database, l)
	}
	w.site.Cleanup.Add(in.remove)

	flags := map[string]string{"instance": name, "listen": slot.API, "ops-listen": slot.Ops, "wallet-url": "http://" + in.wallet.Addr()}
	for _, neighbour := range s.With {
		flags[neighbourFlags[neighbour]] = "http://" + in.neighbours.Addr() + "/" + neighbour
	}
	if secret := chaos.SecretOf(s); secret != "" {
		flags["outbox-secret"] = secret
	}
	if w.ledger.Pooled {
		flags["pgbouncer"] = "true"
	}
	in.args = append(append([]string{"serve"}, settings.Args(flags)...), settings.Args(s.Service)...)
	database, err := urlThroughLinks(w.ledger.URL, in.database)
	in.env = Deployment{DatabaseURL: database}.Env()
	return in, err
}

// openLink opens a link that lasts as long as the world, and adds it to the instance's links.
func (w *World) openLink(ctx context.Context, in *instance, host, upstream string) (*link.Link, error) {
	l, err := link.Open(ctx, host, upstream)
	if err != nil {
		return nil, err
	}
	w.site.Cleanup.Add(l.Close)
	in.links = append(in.links, l)
	return l, nil
}

// urlThroughLinks is a database URL with links in place of its hosts.
func urlThroughLinks(database string, links []*link.Link) (string, error) {
	addrs := make([]string, len(links))
	for i, l := range links {
		addrs[i] = l.Addr()
	}
	return editURL(database, func(u *url.URL, query url.Values) {
		u.Host = strings.Join(addrs, ",")
		query.Del("host")
		query.Del("port")
	})
}

func editURL(database string, edit func(*url.URL, url.Values)) (string, error) {
	u, err := url.Parse(database)
	if err != nil {
		return "", fmt.Errorf("read the database URL: %w", err)
	}
	query := u.Query()
	edit(u, query)
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return u.String(), nil
}
