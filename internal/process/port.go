package process

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
)

// Loopback is the address that everything of the harness binds by default.
const Loopback = "127.0.0.1"

// These ports lie below those that Linux and macOS hand to outgoing connections.
const (
	firstPort = 12000
	portCount = 18000
)

// maxPortAttempts is how many random ports ReservePort tries.
const maxPortAttempts = 200

// Port is a TCP port that stays reserved even while its server is down.
type Port struct {
	Number  int
	Addr    string // host:port
	udpLock net.PacketConn
}

// ReservePort finds a free TCP port on host. Holding the UDP port of the same
// number keeps every other harness, in this process or another, from choosing it.
func ReservePort(ctx context.Context, host string) (Port, error) {
	var (
		sockets net.ListenConfig
		err     error
	)
	for range maxPortAttempts {
		p := Port{Number: firstPort + rand.IntN(portCount)}
		p.Addr = net.JoinHostPort(host, strconv.Itoa(p.Number))
		if p.udpLock, err = sockets.ListenPacket(ctx, "udp", p.Addr); err != nil {
			continue
		}
		if err = checkTCPFree(p.udpLock.LocalAddr().(*net.UDPAddr)); err == nil {
			return p, nil
		}
		_ = p.Release()
	}
	return Port{}, fmt.Errorf("find a free port on %s: %w", host, err)
}

// checkTCPFree binds the TCP port of an IPv4 address, and does not listen. A child that
// is being started holds a copy of every socket for a moment, and its copy of a
// listener would keep the port's real server from binding.
func checkTCPFree(at *net.UDPAddr) error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	syscall.CloseOnExec(socket)
	return errors.Join(
		syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
		syscall.Bind(socket, &syscall.SockaddrInet4{Port: at.Port, Addr: at.AddrPort().Addr().As4()}),
		syscall.Close(socket))
}

// Release lets others choose the port.
func (p Port) Release() error { return p.udpLock.Close() }
