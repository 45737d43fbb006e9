package wire

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// Hash hashes texts into the seed n. It is the same in every run, so that a seed always gives the same ids and faults.
func Hash(n uint64, texts ...string) uint64 {
	for _, text := range texts {
		n = Mix(n, xxhash.Sum64String(text))
	}
	return n
}

// Mix hashes two numbers into one.
func Mix(a, b uint64) uint64 {
	var pair [16]byte
	binary.LittleEndian.PutUint64(pair[:], a)
	binary.LittleEndian.PutUint64(pair[8:], b)
	return xxhash.Sum64(pair[:])
}
