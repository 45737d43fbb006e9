// Package logs is a log that can neither stop a sale nor flood its reader.
package logs

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"
)

const (
	// queuedLines is how many lines can wait for a reader that has fallen behind.
	queuedLines = 1024
	// flushLimit is how long a process that is ending waits for that reader.
	flushLimit = time.Second
)

// Queue is a writer that never waits. It passes lines on from a goroutine of
// its own, and counts those that it has no room for or cannot write.
type Queue struct {
	lines   chan []byte
	flushed chan struct{}
	lost    atomic.Int64
}

// NewQueue starts passing lines to out, for the rest of the process's life.
func NewQueue(out io.Writer) *Queue {
	q := &Queue{lines: make(chan []byte, queuedLines), flushed: make(chan struct{}, 1)}
	go func() {
		for line := range q.lines {
			if line == nil {
				q.flushed <- struct{}{}
			} else if _, err := out.Write(line); err != nil {
				q.lost.Add(1)
			}
		}
	}()
	return q
}

// Write takes one whole line.
func (q *Queue) Write(line []byte) (int, error) {
	select {
	case q.lines <- bytes.Clone(line):
	default:
		q.lost.Add(1)
	}
	return len(line), nil
}

// Lost is how many lines were never written.
func (q *Queue) Lost() int64 { return q.lost.Load() }

// Flush waits a short while for the lines so far to be written, and reports whether they were.
func (q *Queue) Flush() bool {
	giveUp := time.After(flushLimit)
	select {
	case q.lines <- nil:
	case <-giveUp:
		return false
	}
	select {
	case <-q.flushed:
		return true
	case <-giveUp:
		return false
	}
}
