package worker

import (
	"errors"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"safeledger/internal/testkit"
)

func TestADeadlockAndAnEndlessLoopAreBothStuck(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	release := make(chan Reply)
	defer close(release)
	if reply := watch(time.Minute, func() Reply { return <-release }); reply.Ending != Stuck || !strings.Contains(reply.Detail, "deadlock") {
		t.Errorf("a deadlock gave %+v", reply)
	}
	var stop atomic.Bool
	defer stop.Store(true)
	spin := func() Reply {
		for !stop.Load() {
			runtime.Gosched()
		}
		return Reply{}
	}
	if reply := watch(2*idleLooks*watchEvery, spin); reply.Ending != Stuck || !strings.Contains(reply.Detail, "CPU time") {
		t.Errorf("an endless loop gave %+v", reply)
	}
}

func TestOnlyACrashOfTheProgramItselfIsACatch(t *testing.T) {
	for output, want := range map[string]Ending{
		"--- FAIL: sim\npanic: runtime error: index out of range": Panicked,
		"fatal error: sync: unlock of unlocked mutex":             Panicked,
		"panic: deadlock: all goroutines in bubble are blocked":   Stuck,
		"": NoVerdict, // Something else killed it.
	} {
		testkit.Equal(t, output, explainExit(nil, output).Ending, want)
	}
}

func TestAWorkerCannotOpenASocket(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer listener.Close()
	var limit syscall.Rlimit
	testkit.Must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	defer func() { testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	testkit.Must(t, goOffline())
	if _, err := net.Dial("tcp", listener.Addr().String()); !errors.Is(err, syscall.EMFILE) {
		t.Errorf("dialling gave %v", err)
	}
}
