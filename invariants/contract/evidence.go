package contract

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxShownExchanges keeps the evidence of a burst of traffic readable.
const maxShownExchanges = 80

// transcript shows exchanges as HTTP, between the funds before and after. Times count from the
// trial's start, and "||" marks requests that ran at once. With a focus, it shows only the
// requests about that reference.
func (t *trial) transcript(log []exchange, focus string, after Funds, unread error) string {
	var b strings.Builder
	fmt.Fprintf(&b, "before: account %s has %s\n", t.no, t.opening)
	for _, name := range slices.Sorted(maps.Keys(t.Header)) {
		if mayBeSecret(name) {
			fmt.Fprintf(&b, "every request carries %s: [redacted]\n", name)
		}
	}
	var shown []exchange
	for i, x := range log {
		routineReading := x.op == readFunds && !x.racing && i < len(log)-1
		if !routineReading && (focus == "" || strings.TrimPrefix(x.reference, "rev-") == strings.TrimPrefix(focus, "rev-")) {
			shown = append(shown, x)
		}
	}
	slices.SortStableFunc(shown, func(a, b exchange) int { return a.sent.Compare(b.sent) })
	if focus != "" {
		b.WriteString("requests under other references are left out\n")
	}
	if extra := len(shown) - maxShownExchanges; extra > 0 {
		fmt.Fprintf(&b, "the first %d requests are left out\n", extra)
		shown = shown[extra:]
	}
	for _, x := range shown {
		b.WriteString(x.asHTTP(fmt.Sprintf("%.3fs ", x.sent.Sub(t.started).Seconds()), x.racing && focus == ""))
	}
	if unread != nil {
		return b.String() + "after: the funds could not be read"
	}
	return b.String() + fmt.Sprintf("after: account %s has %s", t.no, after)
}

func (x exchange) asHTTP(label string, racing bool) string {
	mark := "  "
	if racing {
		mark = "||"
	}
	text := fmt.Sprintf("%s %s%s\n", mark, label, x.call())
	if x.key != "" {
		text += fmt.Sprintf("%s   > Idempotency-Key: %s\n", mark, x.key)
	}
	if x.patience != 0 {
		text += fmt.Sprintf("%s   > X-Deadline: %s from now\n", mark, x.patience)
	}
	if body := x.body(); body != nil {
		text += fmt.Sprintf("%s   > %s\n", mark, body)
	}
	return text + fmt.Sprintf("%s   < %s\n", mark, x.reply)
}
