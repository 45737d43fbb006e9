package exposure

import (
	"fmt"
	"strings"
)

// masks gives each account of the books a name of its own that does not reveal its number. Accounts
// that end alike are numbered in order of appearance: ****1111, then ****1111 (2). A hash would
// not do, because account numbers are few enough to try them all.
func masks(books []*Book) map[string]string {
	names, uses := map[string]string{}, map[string]int{}
	for _, b := range books {
		for _, l := range b.lines {
			if names[l.Account] != "" {
				continue
			}
			name := mask(l.Account)
			uses[name]++
			if uses[name] > 1 {
				name = fmt.Sprintf("%s (%d)", name, uses[name])
			}
			names[l.Account] = name
		}
	}
	return names
}

// mask shows at most the last four characters, and about half of a short number.
func mask(account string) string {
	half := (len(account) + 1) / 2
	allButOne := max(len(account)-1, 0)
	shown := min(half, allButOne, 4)
	return "****" + strings.ToValidUTF8(account[len(account)-shown:], "")
}
