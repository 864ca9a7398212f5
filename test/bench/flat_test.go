package bench

import (
	"fmt"
	"slices"
	"testing"
)

// gauge is something that must not grow, sampled at even intervals.
type gauge struct {
	name string
	// slack is the growth that noise explains, beside a twentieth.
	slack   float64
	samples []float64
}

// ends gives the medians of the first and the last quarter of what follows the warm-up, which is the first third.
func (g gauge) ends() (early, late float64) {
	warm := g.samples[len(g.samples)/3:]
	quarter := len(warm) / 4
	middle := func(part []float64) float64 { return slices.Sorted(slices.Values(part))[len(part)/2] }
	return middle(warm[:quarter]), middle(warm[len(warm)-quarter:])
}

func (g gauge) check() error {
	if len(g.samples) < 18 {
		return fmt.Errorf("%s has only %d samples", g.name, len(g.samples))
	}
	if early, late := g.ends(); late > early*1.05+g.slack {
		return fmt.Errorf("%s grew from %.1f to %.1f: %.1f", g.name, early, late, g.samples)
	}
	return nil
}

func TestAGaugeTellsALeakFromWarmingUpAndNoise(t *testing.T) {
	for name, c := range map[string]struct {
		sample func(i int) int
		leaks  bool
	}{
		"warming up":        {func(i int) int { return 5 * min(i, 20) }, false},
		"a sawtooth":        {func(i int) int { return 100 + 20*(i%3) }, false},
		"a spike":           {func(i int) int { return 100 + 900*(i/59) }, false},
		"a slow leak":       {func(i int) int { return 100 + i/3 }, true},
		"a leak in a noise": {func(i int) int { return 100 + 20*(i%3) + i }, true},
		"a late step":       {func(i int) int { return 100 + 100*(i/45) }, true},
	} {
		g := gauge{name: name, slack: 2}
		for i := range 60 {
			g.samples = append(g.samples, float64(c.sample(i)))
		}
		if err := g.check(); (err != nil) != c.leaks {
			t.Errorf("%s: %v", name, err)
		}
	}
}
