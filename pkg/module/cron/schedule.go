package cron

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type scheduleArgs struct {
	Minute   string `arg:"minute" default:"*" doc:"As cron reads it; or random, or FROM:TO, for a number that is drawn once."`
	Hour     string `arg:"hour" default:"*" doc:"Likewise."`
	DayMonth string `arg:"daymonth" default:"*" doc:"The day of the month, likewise."`
	Month    string `arg:"month" default:"*" doc:"Likewise."`
	DayWeek  string `arg:"dayweek" default:"*" doc:"The day of the week, likewise."`
	Special  string `arg:"special" doc:"A word such as @reboot or @daily, in place of the times."`
}

// field is one of the five, with the numbers that random may draw.
type field struct {
	name, text string
	low, high  int
}

func (a *scheduleArgs) fields() []field {
	return []field{
		{"minute", a.Minute, 0, 59}, {"hour", a.Hour, 0, 23}, {"daymonth", a.DayMonth, 1, 28}, {"month", a.Month, 1, 12}, {"dayweek", a.DayWeek, 0, 6},
	}
}

var (
	fieldSyntax   = regexp.MustCompile(`^[\w*~][\w*/,~-]*$`)
	minuteSyntax  = regexp.MustCompile(`^([\d*~]|random$)`)
	drawSyntax    = regexp.MustCompile(`^(\d{1,2}):(\d{1,2})$`)
	specialSyntax = regexp.MustCompile(`^@[a-z]+$`)
)

func (a *scheduleArgs) check() error {
	if a.Special != "" && !specialSyntax.MatchString(a.Special) {
		return errors.New("special must be a word such as @reboot or @daily")
	}
	for i, f := range a.fields() {
		switch text := strings.ToLower(f.text); {
		case a.Special != "" && text != "*":
			return fmt.Errorf("%s cannot be combined with special", f.name)
		case !fieldSyntax.MatchString(text) && !drawSyntax.MatchString(text), i == 0 && !minuteSyntax.MatchString(text):
			return fmt.Errorf("%s must be a time field such as 5, */10, 1-5 or random", f.name)
		}
	}
	return nil
}

// schedule keeps the fields of current that already mean what is asked.
func (a *scheduleArgs) schedule(current string) string {
	if a.Special != "" {
		return a.Special
	}
	words := strings.Fields(current)
	if len(words) != len(a.fields()) {
		words = slices.Repeat([]string{"*"}, len(a.fields()))
	}
	for i, f := range a.fields() {
		words[i] = f.settle(words[i])
	}
	return strings.Join(words, " ")
}

func (f field) settle(current string) string {
	text := strings.ToLower(f.text)
	number, notNumber := strconv.Atoi(current)
	if bounds := drawSyntax.FindStringSubmatch(text); bounds != nil {
		from, _ := strconv.Atoi(bounds[1])
		to, _ := strconv.Atoi(bounds[2])
		if f.low, f.high = min(from, to), max(from, to); notNumber == nil && f.low <= number && number <= f.high {
			return current
		}
	} else if text == "random" && current != "*" {
		return current
	} else if wanted, err := strconv.Atoi(text); err == nil && notNumber == nil && wanted == number {
		return current
	} else if text != "random" {
		return text
	}
	return strconv.Itoa(f.low + rand.IntN(f.high-f.low+1))
}
