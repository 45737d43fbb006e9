package walletsim

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"safeledger/walletsim/faulty"
	"safeledger/walletsim/internal/wire"
)

// These limits on input are all far above real use.
const (
	maxBalance = 1_000_000 * wire.MaxAmount
	maxRate    = 100_000 // legacy debits or top-ups a second
	maxDelay   = faulty.MaxDelay
)

// Config is a wallet's accounts and settings when it starts.
type Config struct {
	Seed     uint64
	Accounts []Account
	// Abandon makes the wallet drop a request whose caller leaves while the request waits out a
	// latency. Otherwise the request still takes effect.
	Abandon bool
	// Defect names one of Defects. Empty is a correct wallet.
	Defect string

	Conditions Conditions    // in force until the first Set
	Latency    time.Duration // added to every request
	V1Only     bool          // no holds: all of /v2 is a bare 404
	AuthHeader string        // "Name: value", required of every request if set
	// TLSCert and TLSKey are paths of PEM files. The wallet opens no socket itself, so they are
	// for the server that serves it.
	TLSCert, TLSKey string
}

// Account is one account when the wallet starts. Balance is in minor units.
type Account struct {
	No, Currency string
	Balance      int64
	Blocked      bool
}

// Conditions are the settings that can be changed while a wallet runs.
type Conditions struct {
	Faults  []Fault
	Blocked []string // besides the accounts that Config blocks
	// LegacyRate and TopUpRate are the legacy debits and the top-ups per second, over all
	// accounts.
	LegacyRate, TopUpRate float64
	// LegacyMin and LegacyMax bound the amounts of legacy debits and top-ups.
	LegacyMin, LegacyMax int64
}

func (c Config) validate() error {
	seen := make(map[string]bool, len(c.Accounts))
	for _, a := range c.Accounts {
		switch {
		case !isAccountNo(a.No):
			return fmt.Errorf("account %q: a number is 1-64 of A-Z a-z 0-9 . _ -, starting with a letter or digit", a.No)
		case seen[a.No]:
			return fmt.Errorf("account %q is listed twice", a.No)
		case !wire.IsCurrency(a.Currency):
			return fmt.Errorf("account %q: currency %q is not three capital letters", a.No, a.Currency)
		case a.Balance < 0 || a.Balance > maxBalance:
			return fmt.Errorf("account %q: balance %d is not from 0 to %d", a.No, a.Balance, int64(maxBalance))
		}
		seen[a.No] = true
	}
	if name, value := c.auth(); c.AuthHeader != "" && (name == "" || value == "") {
		return errors.New(`the auth header must read "Name: value"`)
	}
	if c.Latency < 0 || c.Latency > maxDelay {
		return fmt.Errorf("latency %s is not from 0 to %s", c.Latency, maxDelay)
	}
	if (c.TLSCert == "") != (c.TLSKey == "") {
		return errors.New("TLS needs both a certificate and a key")
	}
	return nil
}

func (c Config) auth() (name, value string) {
	name, value, _ = strings.Cut(c.AuthHeader, ":")
	return strings.TrimSpace(name), strings.TrimSpace(value)
}

func (c Conditions) validate() error {
	for _, rate := range []float64{c.LegacyRate, c.TopUpRate} {
		if !(rate >= 0 && rate <= maxRate) {
			return fmt.Errorf("legacy or top-up rate %v is not from 0 to %d a second", rate, maxRate)
		}
		if rate > 0 && (c.LegacyMin < 1 || c.LegacyMin > c.LegacyMax || c.LegacyMax > wire.MaxAmount) {
			return fmt.Errorf("legacy amounts %d to %d are not a range within 1 to %d", c.LegacyMin, c.LegacyMax, int64(wire.MaxAmount))
		}
	}
	for _, f := range c.Faults {
		if err := f.Validate(); err != nil {
			return err
		}
	}
	return nil
}

func isAccountNo(s string) bool {
	for i, r := range s {
		alphanumeric := r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z'
		if !alphanumeric && (i == 0 || !strings.ContainsRune("._-", r)) {
			return false
		}
	}
	return len(s) >= 1 && len(s) <= 64
}
