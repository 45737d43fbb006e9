// Package money knows currencies, the withdrawn ones too: payments are kept for good.
package money

import (
	"math/big"

	"github.com/bojanz/currency"
	historic "golang.org/x/text/currency"
)

// InUse reports whether code, in upper case, is the ISO 4217 code of a currency that has not been withdrawn.
func InUse(code string) bool { return code != "" && currency.IsValid(code) }

// Digits is how many decimal places a currency has or had. It is zero for a code that was never in use.
func Digits(code string) int {
	if digits, inUse := currency.GetDigits(code); inUse {
		return int(digits)
	}
	unit, err := historic.ParseISO(code)
	if err != nil {
		return 0
	}
	digits, _ := historic.Standard.Rounding(unit)
	return digits
}

// Decimal is minor units as an exact number of major ones.
func Decimal(minor int64, code string) string {
	digits := Digits(code)
	perMajor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
	return new(big.Rat).SetFrac(big.NewInt(minor), perMajor).FloatString(digits)
}
