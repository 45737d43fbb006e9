package child

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Loopback is the address that everything of the harness binds by default.
const Loopback = "127.0.0.1"

// These ports lie below those that Linux and macOS hand to outgoing connections.
const (
	firstPort = 12000
	portCount = 18000
)

// Port is a TCP port that stays ours while its server is down.
type Port struct {
	Number int
	Addr   string // host:port
	claim  net.PacketConn
}

// ReservePort finds a free TCP port on host. Holding the UDP port of the same
// number keeps every other harness, in this process or another, from choosing it.
func ReservePort(ctx context.Context, host string) (Port, error) {
	var (
		sockets net.ListenConfig
		err     error
	)
	for range 200 {
		p := Port{Number: firstPort + rand.IntN(portCount)}
		p.Addr = net.JoinHostPort(host, strconv.Itoa(p.Number))
		if p.claim, err = sockets.ListenPacket(ctx, "udp", p.Addr); err != nil {
			continue
		}
		var probe net.Listener
		if probe, err = sockets.Listen(ctx, "tcp", p.Addr); err == nil {
			return p, probe.Close()
		}
		_ = p.Release()
	}
	return Port{}, fmt.Errorf("find a free port on %s: %w", host, err)
}

// Release lets others choose the port.
func (p Port) Release() error { return p.claim.Close() }
