package payment

import (
	"hash/crc32"
	"slices"
	"time"

	"safeledger/service/switches"
)

// InCohort reports whether the switches put an account on holds. The cohort is
// stable: raising the percentage only ever adds accounts.
func InCohort(account string, s switches.Switches) bool {
	return int64(crc32.ChecksumIEEE([]byte(account))%100) < s.HoldPercent
}

// Diversion is why a sale of the cohort goes to direct debit instead.
type Diversion string

// The diversions.
const (
	KillSwitch      Diversion = "kill-switch"
	StaleSwitches   Diversion = "stale-switches"
	HoldsFailing    Diversion = "holds-failing"
	CapturesFailing Diversion = "captures-failing"
	CaptureBacklog  Diversion = "capture-backlog"
)

// Diversions lists every diversion.
var Diversions = []Diversion{KillSwitch, StaleSwitches, HoldsFailing, CapturesFailing, CaptureBacklog}

const (
	// MaxStuckAccounts is how many accounts with stuck captures show that the trouble is not their own.
	MaxStuckAccounts = 10
	// MaxBacklog is the most captures that may wait, however many the workers could carry.
	MaxBacklog = 50_000
)

// Backlog is the open holds of all instances, as the ledger counts them.
type Backlog struct {
	// Stuck lists, in order, up to MaxStuckAccounts accounts that have a capture which keeps failing.
	Stuck []string
	// Waiting counts the other accounts' captures, but for first attempts under way. It stops at MaxBacklog.
	Waiting int
}

// Captures is what an instance knows of a new hold's chance of being captured in time.
type Captures struct {
	Backlog
	Added     int     // this instance's holds since the backlog was counted, less its captures
	PerSecond float64 // how fast this instance has lately captured; zero if it does not know
	Refused   bool    // its workers would not send this account's capture now

	Permits  int           // of its workers
	Timeout  time.Duration // of a capture
	HoldLife time.Duration
}

// Obstacle says why no hold should be placed on an account now, if there is a reason.
func (c Captures) Obstacle(account string) Diversion {
	switch {
	case c.Refused || len(c.Stuck) >= MaxStuckAccounts || slices.Contains(c.Stuck, account):
		return CapturesFailing
	case c.drainsTooSlowly() || c.Waiting+c.Added >= c.safeBacklog():
		return CaptureBacklog
	}
	return ""
}

// drainsTooSlowly reports whether a new hold would wait for over a quarter of
// its life, or for nobody knows how long. One capture for each permit is no backlog.
func (c Captures) drainsTooSlowly() bool {
	return c.Waiting > c.Permits && float64(c.Waiting) > c.PerSecond*c.HoldLife.Seconds()/4
}

// safeBacklog is what the workers could capture in a quarter of a hold's life
// if every call took its whole timeout. The measured rate alone would not do:
// the wallet can slow down after the holds are placed.
func (c Captures) safeBacklog() int {
	// Workers that keep up still have a few holds in hand for each permit.
	const leastRounds = 4
	rounds := max(leastRounds, c.HoldLife.Seconds()/4/c.Timeout.Seconds())
	return int(min(rounds*float64(c.Permits), MaxBacklog))
}
