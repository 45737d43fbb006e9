package link

import (
	"bytes"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

const toxicType = "safeledger"

func init() { toxics.Register(toxicType, new(toxic)) }

// valve holds the harm in force.
type valve struct{ now atomic.Pointer[setting] }

type setting struct {
	Harm
	replaced chan struct{}
}

func (v *valve) get() *setting { return v.now.Load() }

func (v *valve) set(h Harm) {
	if old := v.now.Swap(&setting{h, make(chan struct{})}); old != nil {
		close(old.replaced)
	}
}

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

// Pipe carries one connection.
func (t *toxic) Pipe(stub *toxics.ToxicStub) {
	t.carry(stub)
	t.outlastBlackHole()
	stub.Close()
	for range stub.Input {
		// The reader ends only once its last chunks are taken.
	}
}

// carry returns when the connection has ended, or can no longer be whole.
func (t *toxic) carry(stub *toxics.ToxicStub) {
	// A pool's first statement sets the session up. Losing that would make every
	// new connection useless, which is an outage and not a lost acknowledgement.
	setUp := false
	for chunk := range stub.Input {
		harm := t.valve.get()
		if t.replies && (harm.LoseAcks || !setUp) && acknowledges(chunk.Data) {
			if setUp {
				return
			}
			setUp = true
		}
		if harm.BlackHole || !t.deliver(stub, chunk, harm.Delay/2) {
			return
		}
	}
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

func (t *toxic) outlastBlackHole() {
	for now := t.valve.get(); now.BlackHole; now = t.valve.get() {
		select {
		case <-now.replaced:
		case <-t.closed:
			return
		}
	}
}

// completion is PostgreSQL's CommandComplete, then its ReadyForQuery outside a
// transaction. SELECT counts because a statement that writes may end in one.
var completion = regexp.MustCompile(`(?s)C\x00\x00\x00.(COMMIT|(INSERT|UPDATE|DELETE|MERGE|SELECT)[ 0-9]+)\x00Z\x00\x00\x00\x05I`)

// tlsData starts an encrypted record, in which any reply may be an acknowledgement.
var tlsData = []byte{23, 3, 3}

func acknowledges(reply []byte) bool {
	return completion.Match(reply) || bytes.HasPrefix(reply, tlsData)
}
