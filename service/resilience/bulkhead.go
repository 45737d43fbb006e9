package resilience

// Bulkhead caps concurrent work. Overflow is refused at once; nothing queues.
type Bulkhead chan struct{}

// NewBulkhead has so many permits.
func NewBulkhead(permits int) Bulkhead { return make(Bulkhead, permits) }

// TryAcquire takes a permit if one is free.
func (b Bulkhead) TryAcquire() bool {
	select {
	case b <- struct{}{}:
		return true
	default:
		return false
	}
}

// Release gives a permit back.
func (b Bulkhead) Release() { <-b }

// Usage is how many permits are held, and how many there are.
func (b Bulkhead) Usage() (inUse, limit int) { return len(b), cap(b) }
