package cell

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/plait-go/plait/tensor"
)

// exact is the number sign × digits × 10^exponent. Its digits neither start nor end with 0, so equal numbers are equal.
type exact struct {
	sign, digits string
	exponent     int64
}

// parseExact reads a decimal number that strconv.ParseFloat accepts.
func parseExact(text string) exact {
	var n exact
	if strings.HasPrefix(text, "-") {
		n.sign = "-"
	}
	text = strings.TrimLeft(text, "+-")
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		n.exponent, _ = strconv.ParseInt(text[e+1:], 10, 32) // one out of range gives the nearest, which serves
		text = text[:e]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	padded := strings.TrimLeft(whole+fraction, "0")
	n.digits = strings.TrimRight(padded, "0")
	if n.digits == "" {
		return exact{}
	}
	n.exponent += int64(len(padded) - len(n.digits) - len(fraction))
	return n
}

// FitsFloat64 reports whether a decimal number is still the same once it is read as a float64 and printed.
func FitsFloat64(text string) bool {
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && parseExact(text) == parseExact(strconv.FormatFloat(f, 'e', -1, 64))
}

// whole adds a decimal number such as 7.0 or 1e3 as an integer, without a float's rounding.
func (d *Decoder) whole(text string) error {
	const mostDigits = 20 // of a uint64
	n := parseExact(text)
	if n.exponent < 0 {
		return fmt.Errorf("%.40s is not a whole number, as %v needs", text, d.DType)
	}
	integer := n.sign + "0" + n.digits + strings.Repeat("0", int(min(n.exponent, mostDigits)))
	if isInteger, err := d.integer(integer); isInteger {
		return err
	}
	return fmt.Errorf("%.40s does not fit in %v", text, d.DType)
}

func (d *Decoder) integer(text string) (isInteger bool, err error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return true, d.Int(n)
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return true, d.uint(n)
	}
	return false, nil
}

// halfAt does not use Arrow's conversion, which misreads subnormal numbers.
func halfAt(column *array.Float16, i int) float32 {
	return tensor.Float16(column.Value(i).Uint16()).Float32()
}

// decimalAt spells a cell of a decimal column with all its digits. Arrow's own spelling goes through a float.
func decimalAt(column arrow.Array, i int) string {
	unscaled := new(big.Int)
	switch c := column.(type) {
	case *array.Decimal32:
		unscaled.SetInt64(int64(c.Value(i)))
	case *array.Decimal64:
		unscaled.SetInt64(int64(c.Value(i)))
	case *array.Decimal128:
		unscaled = c.Value(i).BigInt()
	case *array.Decimal256:
		unscaled = c.Value(i).BigInt()
	}
	const mostScale = 76 // the digits of the widest decimal
	scale := int64(column.DataType().(arrow.DecimalType).GetScale())
	if scale < 0 || scale > mostScale {
		return fmt.Sprintf("%ve%d", unscaled, -scale)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(scale), nil)
	text := new(big.Rat).SetFrac(unscaled, unit).FloatString(int(scale))
	if scale > 0 {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
