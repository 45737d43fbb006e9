package resilience

import "io"

// ReadBody reads up to limit bytes of an HTTP body. Bodies here are tiny, so
// where the size is known (not -1) the buffer is just that large.
func ReadBody(body io.Reader, size, limit int64) ([]byte, error) {
	if size <= 0 || size > limit {
		return io.ReadAll(io.LimitReader(body, limit))
	}
	all := make([]byte, size)
	_, err := io.ReadFull(body, all)
	return all, err
}
