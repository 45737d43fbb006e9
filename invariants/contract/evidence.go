package contract

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// transcript shows the trial as HTTP, between the funds before and after.
// Times count from the first reading, and "||" marks requests that ran at once.
func (t *trial) transcript(after exchange) string {
	var b strings.Builder
	fmt.Fprintf(&b, "before: account %s has %s\n", t.account, t.opening.got.funds())
	for _, name := range slices.Sorted(maps.Keys(t.Header)) {
		fmt.Fprintf(&b, "every request carries %s: [redacted]\n", name)
	}
	if t.focus != "" {
		b.WriteString("requests under other references are left out\n")
	}
	for i, x := range t.log {
		routineReading := x.op == readFunds && !x.racing && i < len(t.log)-1
		if routineReading || t.focus != "" && x.reference != t.focus {
			continue
		}
		mark := "  "
		if x.racing {
			mark = "||"
		}
		fmt.Fprintf(&b, "%s %.3fs %s %s\n", mark, x.sent.Sub(t.opening.sent).Seconds(), x.method(), x.path())
		if x.key != "" {
			fmt.Fprintf(&b, "%s   > Idempotency-Key: %s\n", mark, x.key)
		}
		if body := x.body(); body != nil {
			fmt.Fprintf(&b, "%s   > %s\n", mark, body)
		}
		fmt.Fprintf(&b, "%s   < %s\n", mark, x.reply)
	}
	if after.unclear() {
		return b.String() + "after: the funds could not be read"
	}
	return b.String() + fmt.Sprintf("after: account %s has %s", t.account, after.got.funds())
}
