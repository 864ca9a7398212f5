package filter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
)

func number(c *py.Call, v Value) float64 {
	f, ok := py.AsFloat(v)
	if !ok {
		c.Fail("needs a number, not %s", py.Kind(v))
	}
	return f
}

func abs(c *py.Call, v Value) Value {
	if math.Signbit(number(c, v)) {
		return py.Signed("-", v)
	}
	return py.Signed("+", v)
}

// numeral returns a string in the form that strconv reads.
func numeral(c *py.Call, s string) string {
	c.Scan(s)
	s = strings.ToLower(strings.TrimSpace(s))
	if strings.Trim(s, "_") != s || strings.Contains(s, "__") {
		return s
	}
	return strings.ReplaceAll(s, "_", "")
}

func parseFloat(c *py.Call, v Value) (float64, bool) {
	text, ok := py.Defined(v).(string)
	if !ok {
		return py.AsFloat(v)
	}
	text = numeral(c, text)
	f, err := strconv.ParseFloat(text, 64)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.Contains(text, "x")
}

var basePrefixes = map[int]string{2: "0b", 8: "0o", 16: "0x"}

func parseInt(c *py.Call, v Value, base int) (int64, bool) {
	text, ok := v.(string)
	if !ok {
		return py.AsInt(v)
	}
	text = numeral(c, text)
	if strings.HasPrefix(strings.TrimLeft(text, "+-"), basePrefixes[base]) {
		text = strings.Replace(text, basePrefixes[base], "", 1)
	}
	n, err := strconv.ParseInt(text, base, 64)
	if errors.Is(err, strconv.ErrRange) && strings.Trim(text, "+-0123456789") == "" {
		c.Fail("the integer does not fit in 64 bits")
	}
	return n, err == nil
}

func toFloat(c *py.Call, v Value) Value {
	other := c.ArgOr("default", 0.0)
	if f, ok := parseFloat(c, v); ok {
		return f
	}
	return other
}

func toInt(c *py.Call, v Value) Value {
	other := c.ArgOr("default", int64(0))
	if n, ok := parseInt(c, v, c.IntOr("base", 10)); ok {
		return n
	}
	if f, ok := parseFloat(c, v); ok && !math.IsNaN(f) {
		return py.Truncate(f)
	}
	return other
}

func toNumber(c *py.Call, v Value) Value {
	if n, ok := parseInt(c, v, 10); ok {
		return n
	}
	if f, ok := parseFloat(c, v); ok {
		return f
	}
	return v
}

func round(c *py.Call, v Value) Value {
	f, precision := number(c, v), min(max(c.IntOr("precision", 0), -300), 300)
	scale := math.Pow10(precision)
	switch c.TextOr("method", "common") {
	case "ceil":
		return float64(py.Truncate(math.Ceil(f*scale))) / scale
	case "floor":
		return float64(py.Truncate(math.Floor(f*scale))) / scale
	case "common":
	default:
		c.Fail("method must be common, ceil or floor")
	}
	n, integer := py.AsInt(v)
	if precision < 0 {
		unit := math.Pow10(-precision)
		if f = math.RoundToEven(f/unit) * unit; integer {
			return py.Truncate(f)
		}
		return f
	}
	if integer {
		return n
	}
	// Going through decimal text rounds the exact binary value, as Python does.
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', precision, 64), 64)
	return f
}

func sum(c *py.Call, v Value) Value {
	pick, total := picker(c, c.ArgOr("attribute", nil), nil), c.ArgOr("start", int64(0))
	for _, item := range c.Items(v) {
		total = c.Binary("+", total, pick(item))
	}
	return total
}

func average(c *py.Call, v Value) Value {
	if !isContainer(v) {
		return number(c, v)
	}
	return c.Binary("/", sum(c, v), length(c, v))
}

func fileSize(c *py.Call, v Value) Value {
	size, ok := parseFloat(c, v)
	if !ok {
		c.Fail("needs a number, not %s", py.Kind(v))
	}
	base, letters, suffix := 1000.0, "kMGTPEZY", "B"
	if c.Flag("binary", false) {
		base, letters, suffix = 1024, "KMGTPEZY", "iB"
	}
	if size == 1 {
		return "1 Byte"
	}
	if size < base {
		return fmt.Sprintf("%d Bytes", py.Truncate(size))
	}
	for size /= base; size >= base && len(letters) > 1; size /= base {
		letters = letters[1:]
	}
	return fmt.Sprintf("%.1f %c%s", size, letters[0], suffix)
}

func isHex(c *py.Call, v Value) Value {
	text, _ := py.Defined(v).(string)
	digits := strings.TrimPrefix(strings.TrimLeft(numeral(c, text), "+-"), "0x")
	return digits != "" && strings.Trim(digits, "0123456789abcdef") == ""
}

// humanToBytes reads a size such as "1.5 GiB". As in Salt, what it cannot read is 0.
func humanToBytes(c *py.Call, v Value) Value {
	text, defaultUnit, metric := strings.TrimSpace(c.Str(v)), c.TextOr("default_unit", "B"), c.Flag("handle_metric", false)
	unit := strings.TrimLeft(text, "0123456789.")
	size, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	unit = strings.ToLower(cmp.Or(strings.TrimSpace(unit), defaultUnit, "b"))
	power, suffix, base := strings.IndexByte("bkmgtpezy", unit[0]), unit[1:], 1024.0
	if err != nil || power < 0 || suffix != "" && (power == 0 || suffix != "b" && suffix != "ib") {
		return int64(0)
	}
	if metric && suffix == "b" {
		base = 1000
	}
	return py.Truncate(size * math.Pow(base, float64(power)))
}
