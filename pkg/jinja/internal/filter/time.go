package filter

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
)

// layouts holds Go's spelling of strftime's directives, in the C locale.
var layouts = map[byte]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'e': "_2", 'j': "002",
	'm': "01", 'y': "06", 'Y': "2006", 'D': "01/02/06", 'x': "01/02/06", 'F': time.DateOnly,
	'H': "15", 'I': "03", 'M': "04", 'S': "05", 'p': "PM", 'R': "15:04", 'T': time.TimeOnly, 'X': time.TimeOnly,
	'z': "-0700", 'Z': "MST", '%': "%", 'n': "\n", 't': "\t",
}

// strftime formats seconds since 1970, or for None the present, in the local time zone.
func strftime(c *py.Call, v Value) Value {
	moment := time.Now()
	if v != nil && v != "now" {
		seconds, ok := parseFloat(c, v)
		if !ok || math.IsNaN(seconds) || math.Abs(seconds) > 1e11 {
			c.Fail("needs seconds since 1970, or None for the present")
		}
		moment = time.UnixMicro(int64(math.Round(seconds * 1e6)))
	}
	b := c.Builder()
	for format := c.TextOr("format", "%Y-%m-%d"); ; c.Step(4) {
		text, rest, _ := strings.Cut(format, "%")
		b.Add(text)
		rest, unpadded := strings.CutPrefix(rest, "-")
		if rest == "" {
			return b.String()
		}
		field := directive(c, moment, rest[0])
		if unpadded {
			field = strings.TrimLeft(field[:len(field)-1], "0 ") + field[len(field)-1:]
		}
		b.Add(field)
		format = rest[1:]
	}
}

func directive(c *py.Call, moment time.Time, letter byte) string {
	if layout, ok := layouts[letter]; ok {
		return moment.Format(layout)
	}
	sinceSunday := int(moment.Weekday())
	sinceMonday := (sinceSunday + 6) % 7
	isoYear, isoWeek := moment.ISOWeek()
	switch letter {
	case 's':
		return strconv.FormatInt(moment.Unix(), 10)
	case 'f':
		return fmt.Sprintf("%06d", moment.Nanosecond()/1000)
	case 'w':
		return strconv.Itoa(sinceSunday)
	case 'u':
		return strconv.Itoa(sinceMonday + 1)
	case 'U':
		return fmt.Sprintf("%02d", (moment.YearDay()+6-sinceSunday)/7)
	case 'W':
		return fmt.Sprintf("%02d", (moment.YearDay()+6-sinceMonday)/7)
	case 'V':
		return fmt.Sprintf("%02d", isoWeek)
	case 'G':
		return strconv.Itoa(isoYear)
	}
	c.Fail("the format has an unknown directive; write %%%% for a percent sign")
	return ""
}
