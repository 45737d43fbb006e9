package payment

import (
	"hash/crc32"
	"time"

	"safeledger/service/switches"
)

// Route picks a new payment's mode. The cohort is stable: raising the
// percentage only ever adds accounts. captureLag is how long the oldest
// uncaptured hold has waited.
func Route(account string, s switches.Switches, captureLag, holdTTL time.Duration) Mode {
	if s.KillSwitch || captureLag >= holdTTL/4 || int64(crc32.ChecksumIEEE([]byte(account))%100) >= s.HoldPercent {
		return DirectDebit
	}
	return HoldCapture
}
