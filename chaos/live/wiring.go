package live

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"safeledger/internal/link"
	"safeledger/internal/process"
	"safeledger/scenarios"
	"safeledger/service/settings"
)

// peers are the addresses that an instance calls, besides the database's.
type peers struct{ wallet, neighbours string }

// neighbourFlags are the flags of `safeledger serve` that name each neighbour.
var neighbourFlags = map[string]string{"fraud": "fraud-url", "notify": "notify-url", "sink": "outbox-url"}

// newInstance gives an instance its place, links of its own and its command line.
func (w *World) newInstance(ctx context.Context, n int, s *scenarios.Scenario, p peers) (*instance, error) {
	name := "instance-" + strconv.Itoa(n)
	place, log, err := w.place(ctx, name, Service)
	if err != nil {
		return nil, err
	}
	in := &instance{place: place, log: log, ledgerHurt: w.ledger.hurting}
	upstreams := append([]string{place.API, p.wallet, p.neighbours}, w.ledger.Addrs...)
	for i, upstream := range upstreams {
		host := w.site.Host
		if i == 0 {
			host = process.Loopback // Only the harness's tills come this way.
		}
		l, err := link.Open(ctx, host, upstream)
		if err != nil {
			return nil, err
		}
		w.site.Cleanup.Add(l.Close)
		in.links = append(in.links, l)
	}
	in.till, in.wallet, in.database = in.links[0], in.links[1], in.links[3:]
	w.site.Cleanup.Add(in.remove)

	flags := map[string]string{"instance": name, "listen": place.API, "ops-listen": place.Ops, "wallet-url": "http://" + in.wallet.Addr()}
	for _, neighbour := range s.With {
		flags[neighbourFlags[neighbour]] = "http://" + in.links[2].Addr() + "/" + neighbour
	}
	if w.ledger.Pooled {
		flags["pgbouncer"] = "true"
	}
	in.args = append(append([]string{"serve"}, settings.Args(flags)...), settings.Args(s.Service)...)
	database, err := through(w.ledger.URL, in.database)
	in.env = Deployment{DatabaseURL: database}.Env()
	return in, err
}

// through is a database URL with links in place of its hosts.
func through(database string, links []*link.Link) (string, error) {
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
