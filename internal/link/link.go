// Package link is one network link between two parts of a world: a TCP proxy (toxiproxy, run in this
// process) that can refuse, drop or delay traffic. Its faults may overlap.
package link

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"safeledger/internal/process"
)

// Harm is what a fault does to a link.
type Harm struct {
	// Refuse closes every connection and refuses new ones.
	Refuse bool
	// BlackHole drops every byte, and every close, in both directions. A
	// connection that lost any stays silent after the link heals, as one does
	// that a firewall has forgotten. Neither end is ever told.
	BlackHole bool
	// LoseAcks closes a connection instead of passing on PostgreSQL's reply that
	// a write has committed. Logging in and reading still work.
	LoseAcks bool
	// Delay is added to each round trip, half of it each way.
	Delay time.Duration
}

// Link forwards connections to one upstream address.
type Link struct {
	port   process.Port
	closed chan struct{}

	mu     sync.Mutex
	proxy  *toxiproxy.Proxy
	harms  map[*Harm]bool
	shared sharedState
}

// Open listens on host and forwards to upstream.
func Open(ctx context.Context, host, upstream string) (*Link, error) {
	port, err := process.ReservePort(ctx, host)
	if err != nil {
		return nil, err
	}
	l := &Link{port: port, closed: make(chan struct{}), harms: map[*Harm]bool{}}
	l.proxy = toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), upstream, port.Addr, upstream)
	l.shared.set(Harm{})
	for _, stream := range []string{"upstream", "downstream"} {
		added, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"` + toxicType + `","stream":"` + stream + `"}`))
		if err != nil {
			_ = port.Release()
			return nil, fmt.Errorf("add a toxic: %w", err)
		}
		added.Toxic = &toxic{shared: &l.shared, closed: l.closed, replies: stream == "downstream"}
	}
	if err := l.apply(); err != nil {
		_ = port.Release()
		return nil, err
	}
	return l, nil
}

// Addr is where the link listens, as host:port.
func (l *Link) Addr() string { return l.port.Addr }

// Hurt does h to the link until heal is called.
func (l *Link) Hurt(h Harm) (heal func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.harms[&h] = true
	_ = l.apply() // Only listening can fail, and the next heal tries that again.
	return func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.harms, &h)
		return l.apply()
	}
}

// maxPassableDelay is the longest delay under which a client is still sure to work.
const maxPassableDelay = 100 * time.Millisecond

// Impassable reports whether the harm in force may keep a client from working
// at all, and not only slow it.
func (l *Link) Impassable() bool {
	h := l.shared.get()
	return h.Refuse || h.BlackHole || h.LoseAcks || h.Delay > maxPassableDelay
}

// apply combines the harms in force and makes the proxy follow them. The caller holds mu, or is Open.
func (l *Link) apply() error {
	select {
	case <-l.closed:
		return nil
	default:
	}
	var sum Harm
	for h := range l.harms {
		sum.Refuse = sum.Refuse || h.Refuse
		sum.BlackHole = sum.BlackHole || h.BlackHole
		sum.LoseAcks = sum.LoseAcks || h.LoseAcks
		sum.Delay += h.Delay
	}
	l.shared.set(sum)
	if sum.Refuse {
		l.proxy.Stop()
	} else if !l.proxy.Enabled {
		if err := l.proxy.Start(); err != nil {
			return fmt.Errorf("listen for the link to %s: %w", l.proxy.Upstream, err)
		}
	}
	return nil
}

// Close cuts every connection.
func (l *Link) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.closed)
	l.proxy.Stop()
	return l.port.Release()
}
