package worker

import (
	"fmt"
	"syscall"
	"time"
)

// goOffline keeps this process from opening any further socket or file. An edit can make the service
// choose a real client in place of a simulated one, and that client must not reach the network.
func goOffline() error {
	time.Sleep(time.Nanosecond) // The first timer makes the runtime open the descriptors that it needs.
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	if err == nil {
		limit.Cur = 0
		err = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	}
	if err != nil {
		return fmt.Errorf("forbidding new sockets: %w", err)
	}
	return nil
}
