package statement

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// times reads the times of one file, whose dates must all have the same order.
type times struct {
	order string // This is set once a flag or a date has shown it.
	told  bool   // A flag gave the order.
	zone  *time.Location

	// Neighbouring rows mostly share their date and the form of their time of day, so the last of each is kept.
	dateText string
	date     time.Time
	clock    clockLayout
}

func newTimes(f Format) *times {
	return &times{order: f.DateOrder, told: f.DateOrder != "", zone: cmp.Or(f.Zone, time.UTC)}
}

type clockLayout struct {
	layout    string
	precision time.Duration
	zoned     bool
}

// clockLayouts are the forms of a time of day, without its spaces. Seconds may have a fraction.
var clockLayouts = func() (all []clockLayout) {
	for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", "UTC", "GMT"} {
		for layout, precision := range map[string]time.Duration{"15:04:05": time.Second, "3:04:05PM": time.Second, "15:04": time.Minute, "3:04PM": time.Minute} {
			all = append(all, clockLayout{layout + zone, precision, zone != ""})
		}
	}
	return all
}()

var errNoTime = errors.New("is not a date and time such as 2026-03-01 09:30:00; in a spreadsheet, give the column that format")

func (t *times) read(text string) (time.Time, time.Duration, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, time.Second, nil
	}
	at, precision, err := t.readSpelling(strings.ToUpper(text))
	if err != nil {
		err = fmt.Errorf("the time %.40q %w", text, err)
	}
	return at, precision, err
}

func (t *times) readSpelling(text string) (time.Time, time.Duration, error) {
	dateText, clockText := text, ""
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		dateText = strings.TrimRight(text[:colon], "0123456789")
		dateText, clockText = strings.TrimRight(dateText, "T, \u00A0"), strings.Join(strings.Fields(text[len(dateText):]), "")
	}
	if dateText == "" || dateText != t.dateText {
		date, err := t.readDate(dateText)
		if err != nil {
			return date, 0, err
		}
		t.dateText, t.date = dateText, date
	}
	year, month, day := t.date.Date()
	if clockText == "" {
		start := time.Date(year, month, day, 0, 0, 0, 0, t.zone)
		return start, start.AddDate(0, 0, 1).Sub(start), nil
	}
	clock, err := time.Parse(t.clock.layout, clockText)
	for i := 0; err != nil && i < len(clockLayouts); i++ {
		t.clock = clockLayouts[i]
		clock, err = time.Parse(t.clock.layout, clockText)
	}
	if err != nil {
		return clock, 0, errNoTime
	}
	zone := t.zone
	if t.clock.zoned {
		_, offset := clock.Zone()
		zone = time.FixedZone("", offset)
	}
	return time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone), t.clock.precision, nil
}

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{1,4})\.?$`)
	weekday     = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*`)
	// plainDates are the layouts that cannot be read in two ways, with one space for any punctuation.
	plainDates = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06"}
)

func (t *times) readDate(text string) (time.Time, error) {
	words := strings.Join(strings.FieldsFunc(weekday.ReplaceAllString(text, ""), func(r rune) bool { return strings.ContainsRune("-/., \u00A0", r) }), " ")
	for _, layout := range plainDates {
		if date, err := time.Parse(layout, words); err == nil {
			return date, nil
		}
	}
	parts := numericDate.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, errNoTime
	}
	first, _ := strconv.Atoi(parts[1]) // The pattern allows only digits.
	second, _ := strconv.Atoi(parts[3])
	year, order := "2006", t.order
	if len(parts[4]) <= 2 {
		year = "06"
	}
	switch {
	case order != "":
	case parts[2] == ".": // Those who write dates with points put the day first.
		order = "dmy"
	case year == "06" || first != second && first <= 12 && second <= 12:
		return time.Time{}, errors.New("is ambiguous: it does not show which number is the day; give --date-order dmy, mdy or ymd")
	case first > 12:
		order = "dmy"
	case second > 12:
		order = "mdy"
	}
	date, err := time.Parse(map[string]string{"": "2 1 " + year, "dmy": "2 1 " + year, "mdy": "1 2 " + year, "ymd": "06 1 2"}[order], words)
	switch {
	case err == nil:
		t.order = order
		return date, nil
	case t.told:
		return date, fmt.Errorf("is not a date in the order %s, which --date-order gave", order)
	case t.order != "":
		return date, fmt.Errorf("is not a date in the order %s, which earlier rows have", order)
	}
	return date, errNoTime
}
