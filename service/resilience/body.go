package resilience

import (
	"bytes"
	"io"
	"sync"
)

type scratch struct {
	limited io.LimitedReader
	bytes.Buffer
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// ReadBody lends use up to limit bytes of an HTTP body, unless reading them fails.
func ReadBody(body io.Reader, limit int64, use func([]byte)) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.Reset()
	s.limited = io.LimitedReader{R: body, N: limit}
	_, err := s.ReadFrom(&s.limited)
	if err == nil {
		use(s.Bytes())
	}
	return err
}
