package link

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"sync/atomic"
)

// dialogue follows one connection just far enough to tell which of PostgreSQL's
// replies acknowledges a write. Losing the others too would stop the service at
// its first read, before it had anything to commit.
type dialogue struct {
	begun   bool
	unread  []byte
	writes  map[string]bool // by prepared statement
	opaque  atomic.Bool     // encrypted, or not PostgreSQL
	writing atomic.Bool     // the transaction under way has a write
}

var (
	writingSQL = regexp.MustCompile(`(?i)\b(INSERT|UPDATE|DELETE|MERGE)\b`)
	// idle is ReadyForQuery outside a transaction, which ends a reply.
	idle = []byte("Z\x00\x00\x00\x05I")
	// These start TLS records.
	tlsHandshake, tlsData = []byte{22, 3}, []byte{23, 3}
)

// request reads what the client sends, in pieces of any size.
func (d *dialogue) request(data []byte) {
	if !d.begun && data[0] != 0 {
		d.opaque.Store(true)
	}
	if d.begun = true; d.opaque.Load() {
		return
	}
	for d.unread = append(d.unread, data...); len(d.unread) >= 5; {
		if bytes.HasPrefix(d.unread, tlsHandshake) {
			d.opaque.Store(true)
			return
		}
		// The opening messages have no letter before their length.
		kind, start := d.unread[0], 1
		if kind == 0 {
			start = 0
		}
		end := start + max(4, int(binary.BigEndian.Uint32(d.unread[start:])))
		if len(d.unread) < end {
			return
		}
		d.message(kind, d.unread[start+4:end])
		d.unread = d.unread[end:]
	}
}

func (d *dialogue) message(kind byte, body []byte) {
	first, rest, _ := bytes.Cut(body, []byte{0})
	second, _, _ := bytes.Cut(rest, []byte{0})
	const parse, bind, query = 'P', 'B', 'Q'
	switch {
	case kind == parse:
		d.writes[string(first)] = writingSQL.Match(second)
	case kind == bind && d.writes[string(second)], kind == query && writingSQL.Match(first):
		d.writing.Store(true)
	}
}

// acknowledges must see every reply. Under TLS, any may be an acknowledgement.
func (d *dialogue) acknowledges(reply []byte) bool {
	if d.opaque.Load() {
		return bytes.HasPrefix(reply, tlsData)
	}
	return bytes.HasSuffix(reply, idle) && d.writing.Swap(false)
}
