package postgres

import (
	"slices"
	"sync"
	"time"
)

// slots bounds the store's sessions on the server, which closing a connection
// does not always end: a commit that waits for its standby never notices that
// its client has gone. So the slot of an abandoned statement stays taken until
// the watch has seen that no commit is waiting.
type slots struct {
	taken chan struct{}

	mu          sync.Mutex
	abandonedAt []time.Time // oldest first
}

func newSlots(n int) *slots { return &slots{taken: make(chan struct{}, n)} }

func (s *slots) take(patience time.Duration) bool {
	select {
	case s.taken <- struct{}{}:
		return true
	default: // A timer is set only when there is a wait.
	}
	select {
	case s.taken <- struct{}{}:
		return true
	case <-time.After(patience):
		return false
	}
}

func (s *slots) giveBack(abandoned bool) {
	if !abandoned {
		<-s.taken
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandonedAt = append(s.abandonedAt, time.Now())
}

// free gives back the slots of the statements that were abandoned before a time.
func (s *slots) free(before time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, _ := slices.BinarySearchFunc(s.abandonedAt, before, time.Time.Compare)
	s.abandonedAt = s.abandonedAt[n:]
	for range n {
		<-s.taken
	}
}

func (s *slots) abandoned() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.abandonedAt)
}
