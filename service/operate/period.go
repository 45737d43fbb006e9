package operate

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The service's image has no zone files.
)

// Period is the time from From up to, but not including, To. A zero time is an open end.
type Period struct {
	From, To time.Time
	Zone     *time.Location
}

// ParsePeriod reads --from, --to and --time-zone. Each end may be empty, a date, or an RFC 3339 time. A last day is included.
func ParsePeriod(from, to, zone string) (p Period, err error) {
	if p.Zone, err = time.LoadLocation(zone); err != nil || p.Zone == time.Local {
		return p, fmt.Errorf("--time-zone must be a name such as UTC or Europe/Berlin, not %q", zone)
	}
	var fromErr, toErr error
	p.From, fromErr = parseMoment("--from", from, p.Zone, 0)
	p.To, toErr = parseMoment("--to", to, p.Zone, 1)
	if err = errors.Join(fromErr, toErr); err == nil && !p.To.IsZero() && !p.From.Before(p.To) {
		err = errors.New("--from must be before --to")
	}
	return p, err
}

func parseMoment(flag, text string, zone *time.Location, daysToAdd int) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if day, dayErr := time.ParseInLocation(time.DateOnly, text, zone); dayErr == nil {
		at, err = day.AddDate(0, 0, daysToAdd), nil
	}
	if err != nil || at.Year() < 1970 {
		return at, fmt.Errorf("%s must be a date such as 2026-03-01, or a time such as 2026-03-01T09:00:00Z, from 1970 on; not %q", flag, text)
	}
	return at, nil
}
