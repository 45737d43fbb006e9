package edits

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Selection says which edits are wanted. The zero value is all of them. The fields apply in this order.
type Selection struct {
	Paths         []string // folders or files, relative to the checkout
	IDs           []string // whole ids, or file:function for all the edits of a function
	Since         string   // a commit; only edits of lines that have changed since it
	Sample        int      // how many to draw
	Seed          uint64   // decides the sample
	Shard, Shards int      // every Shards-th edit, from number Shard, counting from 1
}

// List returns the selected edits of the packages in some folders of a checkout, in the order of the
// source. It leaves out only exact duplicates and edits that do not compile.
func List(ctx context.Context, checkout string, folders []string, s Selection) ([]Edit, error) {
	files, err := load(ctx, checkout, folders)
	if err != nil {
		return nil, err
	}
	var all []Edit
	slices.SortFunc(files, func(a, b *file) int { return cmp.Compare(a.name, b.name) })
	for _, f := range files {
		all = append(all, find(f)...)
	}
	if all, err = keepMatching(all, s.Paths, isInPath); err != nil {
		return nil, err
	}
	if all, err = keepMatching(all, s.IDs, hasID); err != nil {
		return nil, err
	}
	if s.Since != "" {
		if all, err = keepChanged(ctx, checkout, s.Since, all); err != nil {
			return nil, err
		}
	}
	return shard(sampleCompilable(ctx, all, cmp.Or(s.Sample, len(all)), s.Seed), s.Shard, s.Shards), ctx.Err()
}

func isInPath(e Edit, name string) bool {
	return strings.HasPrefix(e.File+"/", path.Clean(filepath.ToSlash(name))+"/")
}

func hasID(e Edit, id string) bool { return strings.HasPrefix(e.ID+":", id+":") }

// keepMatching keeps the edits that match any of the names, or all if there are no names.
// A name that matches nothing is an error, so that a misspelling is noticed.
func keepMatching(all []Edit, names []string, matches func(Edit, string) bool) ([]Edit, error) {
	for _, name := range names {
		if !slices.ContainsFunc(all, func(e Edit) bool { return matches(e, name) }) {
			return nil, fmt.Errorf("no edit matches %q; --list shows the edits that there are", name)
		}
	}
	return slices.DeleteFunc(all, func(e Edit) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return matches(e, name) })
	}), nil
}

// sampleCompilable draws up to size edits that compile, and keeps their order. It ranks them by a hash
// of the seed and the id, so a change to one function leaves the rest of the sample much as it was.
func sampleCompilable(ctx context.Context, all []Edit, size int, seed uint64) []Edit {
	ranks, order := make([]uint64, len(all)), make([]int, len(all))
	for i, e := range all {
		ranks[i], order[i] = xxhash.Sum64String(fmt.Sprintf("%d %s", seed, e.ID)), i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	drawn := make([]Edit, len(all))
	for _, i := range order {
		if size == 0 || ctx.Err() != nil {
			break
		}
		if e, ok := compilable(all[i]); ok {
			drawn[i] = e
			size--
		}
	}
	return slices.DeleteFunc(drawn, func(e Edit) bool { return e.ID == "" })
}

func shard(all []Edit, number, shards int) (part []Edit) {
	for i := max(number, 1) - 1; i < len(all); i += max(shards, 1) {
		part = append(part, all[i])
	}
	return part
}
