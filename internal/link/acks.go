package link

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"sync/atomic"
)

// ackDetector follows one connection just far enough to tell which of PostgreSQL's
// replies acknowledges a write. Losing the others too would stop the service at
// its first read, before it had anything to commit.
type ackDetector struct {
	begun      bool
	unread     []byte
	writes     map[string]bool // by prepared statement
	unreadable atomic.Bool     // encrypted, or not PostgreSQL
	writing    atomic.Bool     // the transaction under way has a write
}

var (
	writingSQL = regexp.MustCompile(`(?i)\b(INSERT|UPDATE|DELETE|MERGE)\b`)
	// readyForQuery is ReadyForQuery outside a transaction, which ends a reply.
	readyForQuery = []byte("Z\x00\x00\x00\x05I")
	// These start TLS records.
	tlsHandshake, tlsData = []byte{22, 3}, []byte{23, 3}
)

// readRequest reads what the client sends, in pieces of any size.
func (d *ackDetector) readRequest(data []byte) {
	// A PostgreSQL client starts with a length, whose first byte is zero.
	if !d.begun && data[0] != 0 {
		d.unreadable.Store(true)
	}
	d.begun = true
	if d.unreadable.Load() {
		return
	}
	const kindBytes, lengthBytes = 1, 4 // the header of a message
	d.unread = append(d.unread, data...)
	for len(d.unread) >= kindBytes+lengthBytes {
		if bytes.HasPrefix(d.unread, tlsHandshake) {
			d.unreadable.Store(true)
			return
		}
		// The opening messages have no letter before their length.
		kind, start := d.unread[0], kindBytes
		if kind == 0 {
			start = 0
		}
		end := start + max(lengthBytes, int(binary.BigEndian.Uint32(d.unread[start:])))
		if len(d.unread) < end {
			return
		}
		d.readMessage(kind, d.unread[start+lengthBytes:end])
		d.unread = d.unread[end:]
	}
}

// readMessage notes whether a message runs a write. A Parse holds a statement's name and then its SQL,
// a Bind holds a portal's name and then a statement's, and a Query holds only SQL.
func (d *ackDetector) readMessage(kind byte, body []byte) {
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

// acknowledges reports whether a reply confirms a write. It must be given every reply. Under TLS, any
// reply may be such a confirmation.
func (d *ackDetector) acknowledges(reply []byte) bool {
	if d.unreadable.Load() {
		return bytes.HasPrefix(reply, tlsData)
	}
	return bytes.HasSuffix(reply, readyForQuery) && d.writing.Swap(false)
}
