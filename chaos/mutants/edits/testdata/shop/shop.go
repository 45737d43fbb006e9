// Package shop is the fixture whose edits the tests list.
package shop

import "time"

const grace = 2 * time.Second

type till struct{ sales int }

func (t *till) sell(amount int, prices map[string]int) string {
	if _, known := prices["tea"]; known && amount > 0 {
		t.sales++
	}
	return "sold" + "!"
}

func twice(f func()) {
	f()
	f()
}
