package link

import (
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

const toxicType = "safeledger"

func init() { toxics.Register(toxicType, new(toxic)) }

// sharedState is what a link shares with the toxics of its two directions.
type sharedState struct {
	harm   atomic.Pointer[Harm] // the sum of the harms in force
	newest *ackDetector         // of the latest connection; only the proxy's accept loop touches it
}

func (s *sharedState) get() *Harm { return s.harm.Load() }

func (s *sharedState) set(h Harm) { s.harm.Store(&h) }

// toxic is toxiproxy's word for a filter on one direction of a link. This one is added once and then
// reads the current harm from the shared state, because toxiproxy blocks on removing a toxic that
// holds data, and races on updating one.
type toxic struct {
	shared  *sharedState
	closed  <-chan struct{}
	replies bool // set for the direction from the server to the client
}

// GetBufferSize lets delayed chunks overlap, as they do on a wire.
func (*toxic) GetBufferSize() int { return 256 }

// NewState gives both directions of a connection one ackDetector. toxiproxy sets up
// one connection at a time, requests first.
func (t *toxic) NewState() any {
	if !t.replies {
		t.shared.newest = &ackDetector{writes: map[string]bool{}}
	}
	return t.shared.newest
}

// Pipe carries one connection.
func (t *toxic) Pipe(stub *toxics.ToxicStub) {
	if dropped := t.forward(stub); dropped {
		<-t.closed
	}
	stub.Close()
	for range stub.Input {
		// The reader ends only once its last chunks are taken.
	}
}

// forward passes data on until the connection ends or some of its data is lost. It reports whether a
// black hole dropped any data, or the connection's close.
func (t *toxic) forward(stub *toxics.ToxicStub) (dropped bool) {
	detector := stub.State.(*ackDetector)
	for chunk := range stub.Input {
		harm := t.shared.get()
		if !t.replies {
			detector.readRequest(chunk.Data)
		} else if detector.acknowledges(chunk.Data) && harm.LoseAcks {
			return harm.BlackHole
		}
		if harm.BlackHole || !t.deliver(stub, chunk, harm.Delay/2) {
			return harm.BlackHole
		}
	}
	return t.shared.get().BlackHole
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
