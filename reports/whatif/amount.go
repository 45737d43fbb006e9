package whatif

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"safeledger/internal/yamlfile"
	"safeledger/service/money"
)

// Amount is money in an assumptions file: EUR 25.00, or 2500 in minor units.
type Amount struct {
	Minor int64
	code  string // the currency, if the file named one
	short bool   // It ends in at most three digits with no decimals, as both halves of EUR 2,500 do.
}

var (
	withCode = regexp.MustCompile(`^([A-Za-z]{3})[\s\p{Zs}]*(\d.*)$`)
	// Commas may group the thousands. The units and the decimals are the two submatches.
	majorUnits  = regexp.MustCompile(`^([\d_]+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$`)
	shortNumber = regexp.MustCompile(`^\D*\d{1,3}$`)
)

// UnmarshalText refuses whatever could mean two amounts.
func (a *Amount) UnmarshalText(text []byte) error {
	*a = Amount{short: shortNumber.Match(text)}
	coded := withCode.FindStringSubmatch(string(text))
	if coded == nil {
		minor, err := yamlfile.Respell(string(text), reflect.TypeFor[int64]())
		if err != nil {
			return fmt.Errorf("%w. An amount is written EUR 25.00, or 2500 in minor units; in a list, leave out the commas between thousands", err)
		}
		a.Minor, err = strconv.ParseInt(minor, 10, 64)
		return err
	}
	if a.code = strings.ToUpper(coded[1]); !money.InUse(a.code) {
		return fmt.Errorf("%s is not an ISO 4217 code such as EUR", a.code)
	}
	digits, parts := money.Digits(a.code), majorUnits.FindStringSubmatch(coded[2])
	// EUR 1,000 is a thousand in some countries and one in others. With decimals after it, it is plain.
	if parts == nil || len(parts[2]) > digits || strings.Contains(parts[1], ",") && parts[2] == "" && digits > 0 {
		return fmt.Errorf("%.40q is ambiguous; write it like %s %s, with a point before any decimals", text, a.code, money.Decimal(125000, a.code))
	}
	minor := strings.NewReplacer(",", "", "_", "").Replace(parts[1]) + parts[2] + strings.Repeat("0", digits-len(parts[2]))
	var err error
	if a.Minor, err = strconv.ParseInt(minor, 10, 64); err != nil {
		return fmt.Errorf("%.40q is too large", text)
	}
	return nil
}

// text is the amount as a file spells it. currency is the file's.
func (a Amount) text(currency string) string {
	if a.code != "" {
		currency = a.code
	}
	return currency + " " + money.Decimal(a.Minor, currency)
}

// validate requires the amount to be in the file's currency, and from least to most.
func (a Amount) validate(f yamlfile.Field, currency string, least, most int64) {
	switch {
	case !money.InUse(currency):
		yamlfile.Between(f, a.Minor, least, most)
	case a.code != "" && a.code != currency:
		f.Errorf("is in %s, but the file's currency is %s", a.code, currency)
	case a.Minor < least || a.Minor > most:
		f.Errorf("must be from %s to %s, not %s", Amount{Minor: least}.text(currency), Amount{Minor: most}.text(currency), a.text(currency))
	}
}

// refuseSplitAmounts finds EUR 2,500 in a list, which YAML has read as EUR 2 and 500.
func refuseSplitAmounts(f yamlfile.Field, amounts []Amount) {
	for i := 1; i < len(amounts); i++ {
		if first, second := amounts[i-1], amounts[i]; first.code != "" && first.short && second.code == "" && second.short {
			f.Errorf("%s and then %d is ambiguous; write one amount without a comma, or each amount with its currency", first.text(""), second.Minor)
		}
	}
}
