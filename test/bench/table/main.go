// Command table sums up the output of `go test -bench` as the table of docs/performance.md.
package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func main() {
	found, err := read(os.Stdin)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Print(found.table(rows))
}

// figure names one number of a benchmark.
type figure struct{ benchmark, unit string }

// measure is the end of the unit, such as "s" of "ready-s".
func (f figure) measure() string { return f.unit[strings.LastIndex(f.unit, "-")+1:] }

// samples are sorted.
type samples map[figure][]float64

var resultLine = regexp.MustCompile(`^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)`)

func read(output io.Reader) (samples, error) {
	found, lines := samples{}, bufio.NewScanner(output)
	for lines.Scan() {
		match := resultLine.FindStringSubmatch(lines.Text())
		if match == nil {
			continue
		}
		for pair := range slices.Chunk(strings.Fields(match[2]), 2) {
			number, err := strconv.ParseFloat(pair[0], 64)
			if err != nil || len(pair) < 2 {
				return nil, fmt.Errorf("not a benchmark's result: %s", lines.Text())
			}
			f := figure{match[1], pair[1]}
			found[f] = append(found[f], number)
			slices.Sort(found[f])
		}
	}
	return found, lines.Err()
}

func (s samples) median(f figure) float64 {
	all := s[f]
	if len(all) == 0 {
		return math.NaN()
	}
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

// describe gives the median and the range.
func (s samples) describe(f figure) string {
	all := s[f]
	if len(all) == 0 {
		return "not run"
	}
	text := short(s.median(f)) + " " + f.measure()
	if len(all) == 1 {
		return text + " (one run)"
	}
	return fmt.Sprintf("%s (%s to %s)", text, short(all[0]), short(all[len(all)-1]))
}

// short rounds to three digits.
func short(number float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 3, 64), 64) // it is a number's own text
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (s samples) table(rows []row) string {
	var text strings.Builder
	text.WriteString("| Work | hakube | Peer | Target | Met |\n|---|---|---|---|---|\n")
	for _, r := range rows {
		ours, described, peer := s.median(r.ours), s.describe(r.ours), ""
		if base := (figure{r.base, r.ours.unit}); r.base != "" {
			if ours /= s.median(base); !math.IsNaN(ours) {
				described = short(ours) + "-fold, from " + s.describe(base)
			} else {
				described = "not run"
			}
		}
		margin := r.atMost - ours
		theirs := figure{r.peer, r.ours.unit}
		if r.peer != "" {
			peer = r.peerName() + " " + s.describe(theirs)
		}
		if r.timesFaster > 0 {
			ratio := s.median(theirs) / ours
			margin = ratio - r.timesFaster
			if !math.IsNaN(ratio) {
				peer += ": " + short(ratio) + " times ours"
			}
		}
		met := "no"
		if math.IsNaN(margin) {
			met = "unknown"
		} else if margin >= 0 {
			met = "yes"
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", r.work, described, peer, r.target(), met)
	}
	return text.String()
}
