package link

import (
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

const toxicType = "safeledger"

func init() { toxics.Register(toxicType, new(toxic)) }

// valve holds the harm in force.
type valve struct {
	now    atomic.Pointer[Harm]
	newest *dialogue // only the proxy's accept loop touches it
}

func (v *valve) get() *Harm { return v.now.Load() }

func (v *valve) set(h Harm) { v.now.Store(&h) }

// toxic is one direction of a link. It is added once and steered by the valve,
// because toxiproxy blocks on removing a toxic that holds data, and races on
// updating one.
type toxic struct {
	valve   *valve
	closed  <-chan struct{}
	replies bool
}

// GetBufferSize lets delayed chunks overlap, as they do on a wire.
func (*toxic) GetBufferSize() int { return 256 }

// NewState gives both directions of a connection one dialogue. toxiproxy sets up
// one connection at a time, requests first.
func (t *toxic) NewState() any {
	if !t.replies {
		t.valve.newest = &dialogue{writes: map[string]bool{}}
	}
	return t.valve.newest
}

// Pipe carries one connection.
func (t *toxic) Pipe(stub *toxics.ToxicStub) {
	if swallowed := t.carry(stub); swallowed {
		<-t.closed
	}
	stub.Close()
	for range stub.Input {
		// The reader ends only once its last chunks are taken.
	}
}

// carry returns when the connection has ended, or can no longer be whole.
// It reports whether a black hole has swallowed some of it, or its end.
func (t *toxic) carry(stub *toxics.ToxicStub) (swallowed bool) {
	talk := stub.State.(*dialogue)
	for chunk := range stub.Input {
		harm := t.valve.get()
		if !t.replies {
			talk.request(chunk.Data)
		} else if talk.acknowledges(chunk.Data) && harm.LoseAcks {
			return harm.BlackHole
		}
		if harm.BlackHole || !t.deliver(stub, chunk, harm.Delay/2) {
			return harm.BlackHole
		}
	}
	return t.valve.get().BlackHole
}

func (t *toxic) deliver(stub *toxics.ToxicStub, chunk *stream.StreamChunk, delay time.Duration) bool {
	if delay > 0 {
		select {
		case <-time.After(time.Until(chunk.Timestamp.Add(delay))):
		case <-t.closed:
			return false
		}
	}
	select {
	case stub.Output <- chunk:
		return true
	case <-t.closed:
		return false
	}
}
