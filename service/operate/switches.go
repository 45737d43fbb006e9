package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"safeledger/service/ledger/postgres"
	"safeledger/service/switches"
)

// Switches is the values in force, and which instances have applied them.
type Switches struct {
	Version   int64               `json:"version"`
	Switches  switches.Switches   `json:"switches"`
	Instances []postgres.Instance `json:"instances"`
}

// Switches reads the switches.
func (d Desk) Switches(ctx context.Context) (Switches, error) {
	now, err := d.switchValues(ctx)
	if err == nil {
		now.Instances, err = d.Store.Instances(ctx)
	}
	return now, err
}

func (d Desk) switchValues(ctx context.Context) (now Switches, err error) {
	changes, err := d.Store.SwitchLog(ctx)
	if len(changes) > 0 {
		latest := changes[len(changes)-1]
		now.Version, now.Switches = latest.Version, latest.Switches
	}
	return now, err
}

// SetSwitches makes the changes, given as NAME=VALUE, all or none.
func (d Desk) SetSwitches(ctx context.Context, pairs []string, by Signature) (Switches, error) {
	changes := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		name = strings.ToLower(name)
		if _, twice := changes[name]; twice {
			return Switches{}, fmt.Errorf("%q is given more than once", name)
		} else if !found {
			return Switches{}, fmt.Errorf("%q is not of the form NAME=VALUE", pair)
		}
		changes[name] = value
	}
	if err := by.check(); err != nil {
		return Switches{}, err
	}
	if err := d.Store.SetSwitches(ctx, changes, by.Who, by.Why); err != nil {
		return Switches{}, err
	}
	now, err := d.switchValues(ctx)
	if err != nil {
		return now, fmt.Errorf("the change was made, but could not be read back: %w", err)
	}
	now.Instances, _ = d.Store.Instances(ctx) // A lock on the instances' reports must not make the change look failed.
	return now, nil
}

// SwitchChange is one audited change.
type SwitchChange struct {
	Version int64     `json:"version"`
	At      time.Time `json:"at"`
	Who     string    `json:"who"`
	Changed string    `json:"changed"`
	Why     string    `json:"why"`
}

// SwitchHistory lists the latest changes, newest first.
func (d Desk) SwitchHistory(ctx context.Context, limit int) ([]SwitchChange, error) {
	changes, err := d.Store.SwitchLog(ctx)
	history := []SwitchChange{}
	for _, c := range slices.Backward(changes[max(0, len(changes)-limit):]) {
		history = append(history, SwitchChange{c.Version, c.At, c.Who, c.Changed, c.Why})
	}
	return history, err
}
