package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"safeledger/service/ledger/postgres"
)

// Events is some events that the sink has not taken.
type Events struct {
	Count  int                   `json:"count"`
	Shown  int                   `json:"shown"`
	Events []postgres.StuckEvent `json:"events"`
}

var eventID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(_[1-9][0-9]*)?$`)

// checkIDs puts the filter's ids in lower case, and refuses what is no id.
func checkIDs(f postgres.EventFilter) error {
	for i, id := range f.IDs {
		if f.IDs[i] = strings.ToLower(id); !eventID.MatchString(f.IDs[i]) {
			return fmt.Errorf("%.60q is neither an event's id nor a payment's; `safeledger events list` shows both", id)
		}
	}
	return nil
}

// Events lists the refused and the parked events, or only the parked ones.
func (d Desk) Events(ctx context.Context, f postgres.EventFilter, onlyParked bool) (Events, error) {
	if err := checkIDs(f); err != nil {
		return Events{}, err
	}
	if onlyParked {
		f.Parked = &onlyParked
	}
	events, count, err := d.Store.StuckEvents(ctx, f)
	return Events{count, len(events), events}, err
}

// ParkEvents sets refused events aside.
func (d Desk) ParkEvents(ctx context.Context, f postgres.EventFilter, by Signature) (Events, error) {
	return moveEvents(ctx, f, by, d.Store.ParkEvents)
}

// RedriveEvents has refused or parked events sent now.
func (d Desk) RedriveEvents(ctx context.Context, f postgres.EventFilter, by Signature) (Events, error) {
	return moveEvents(ctx, f, by, d.Store.RedriveEvents)
}

type eventMover func(ctx context.Context, f postgres.EventFilter, who, why string) ([]postgres.StuckEvent, error)

func moveEvents(ctx context.Context, f postgres.EventFilter, by Signature, move eventMover) (Events, error) {
	if err := cmp.Or(by.check(), checkIDs(f)); err != nil {
		return Events{}, err
	}
	events, err := move(ctx, f, by.Who, by.Why)
	if err == nil && len(events) == 0 && len(f.IDs) > 0 {
		err = errors.New("nothing was done, since no such event is refused or parked; see `safeledger events list`")
	}
	return Events{len(events), len(events), events}, err
}
