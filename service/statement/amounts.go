package statement

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"safeledger/service/money"
)

// maxDigits bounds an amount in minor units.
const maxDigits = 15

// amounts reads the amounts of one file, which must all be written the same way.
type amounts struct {
	mark      byte // the decimal mark, once a flag or an amount has shown it
	separator rune
	negative  map[bool]bool // by whether the row is a credit

	currency string // This is the last one seen, and digits is its number of decimal places.
	digits   int
}

func newAmounts(f Format, separator rune) *amounts {
	return &amounts{mark: map[string]byte{"point": '.', "comma": ','}[f.Decimal], separator: separator, negative: map[bool]bool{}}
}

var (
	currencyCode = regexp.MustCompile(`^[A-Za-z]{3}$`)
	// grouped is a whole number in thousands, or in the Indian groups of two and three.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(?:[.,' ]\d{2,3})*[.,' ]\d{3}$`)
)

// read gives minor units, and the currency in upper case. The type says which way the money went, so the sign is dropped.
func (a *amounts) read(text, currency string, t Type) (int64, string, error) {
	if currency == "" || !strings.EqualFold(currency, a.currency) {
		if !currencyCode.MatchString(currency) {
			return 0, "", fmt.Errorf("the currency %.40q is not a code of three letters, such as EUR", currency)
		}
		a.currency = strings.Clone(strings.ToUpper(currency))
		a.digits = money.Digits(a.currency)
	}
	number, negative := a.bare(text)
	minor, err := a.minorUnits(number)
	if err != nil {
		return 0, "", fmt.Errorf("the amount %.40q %w", text, err)
	}
	if earlier, seen := a.negative[t == Credit]; !seen {
		a.negative[t == Credit] = negative
	} else if earlier != negative {
		return 0, "", fmt.Errorf("the amount %.40q has the opposite sign to earlier rows of its type, so it is unclear which way the money went", text)
	}
	return minor, a.currency, nil
}

var plainMarks = strings.NewReplacer("\u00A0", " ", "\u202F", " ", "\u2009", " ", "\u2019", "'", "\u2212", "-")

// bare takes the sign and the currency off a number.
func (a *amounts) bare(text string) (number string, negative bool) {
	trim := func(s string) string {
		s = strings.TrimSuffix(strings.TrimPrefix(s, a.currency), a.currency)
		return strings.TrimFunc(s, func(r rune) bool { return r == ' ' || unicode.Is(unicode.Sc, r) })
	}
	number = trim(plainMarks.Replace(text))
	for _, sign := range [...][2]string{{"-", ""}, {"", "-"}, {"(", ")"}} {
		if strings.HasPrefix(number, sign[0]) && strings.HasSuffix(number, sign[1]) {
			return trim(number[len(sign[0]) : len(number)-len(sign[1])]), true
		}
	}
	return trim(strings.TrimPrefix(number, "+")), false
}

// minorUnits has errors that continue a sentence about the amount.
func (a *amounts) minorUnits(number string) (int64, error) {
	if hasExponent(number) {
		return 0, errors.New("has an exponent, so a spreadsheet may have rounded it; give the column a plain number format")
	}
	whole, fraction := number, ""
	if last := strings.LastIndexAny(number, ".,"); last >= 0 {
		mark := number[last]
		isDecimal := strings.IndexByte(number, mark) == last
		if isDecimal && len(number)-last == 4 && last <= 3 && grouped.MatchString(number) {
			// A file that commas separate writes 1.234 dinars with a decimal point.
			if a.mark == 0 && (a.digits != 3 || mark != '.' || a.separator != ',') {
				return 0, fmt.Errorf("is ambiguous: %q may mark thousands or decimals; give --decimal point or --decimal comma", mark)
			}
			isDecimal = a.mark == 0 || a.mark == mark
		}
		if isDecimal {
			whole, fraction = number[:last], number[last+1:]
		} else {
			mark = map[byte]byte{'.': ',', ',': '.'}[mark]
		}
		if a.mark != 0 && a.mark != mark {
			return 0, fmt.Errorf("does not have %q as its decimal mark, which --decimal or an earlier row gave", a.mark)
		}
		a.mark = mark
	}
	if !allDigits(whole) && grouped.MatchString(whole) {
		whole = strings.Join(strings.FieldsFunc(whole, func(r rune) bool { return !unicode.IsDigit(r) }), "")
	}
	if whole+fraction == "" || !allDigits(whole) || !allDigits(fraction) {
		return 0, fmt.Errorf("is not a number of %s, such as %s", a.currency, money.Decimal(1250, a.currency))
	}
	if fraction = strings.TrimRight(fraction, "0"); len(fraction) > a.digits {
		return 0, fmt.Errorf("has more than the %d decimal places of %s", a.digits, a.currency)
	}
	digits := strings.TrimLeft(whole+fraction+strings.Repeat("0", a.digits-len(fraction)), "0")
	if len(digits) > maxDigits {
		return 0, fmt.Errorf("has more than %d digits", maxDigits)
	}
	return strconv.ParseInt("0"+digits, 10, 64)
}

func hasExponent(text string) bool {
	return strings.Contains(text, "E+") || strings.Contains(text, "e+")
}

func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
