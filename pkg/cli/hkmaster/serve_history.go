package hkmaster

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/hakube/hakube/pkg/master"
)

func historyFlags(flags *pflag.FlagSet, keep *master.History) {
	*keep = master.DefaultHistory
	flags.Var((*runCount)(&keep.Count), "keep-runs", "the `number` of runs to keep: of operators' runs, and as many of automatic runs and of tests")
	flags.Var((*duration)(&keep.Age), "keep-runs-for", "how long the record of a run is kept")
}

// runCount is a flag that takes a positive number.
type runCount int

func (n *runCount) String() string { return strconv.Itoa(int(*n)) }
func (*runCount) Type() string     { return "int" }

func (n *runCount) Set(text string) error {
	parsed, err := strconv.Atoi(text)
	if err != nil || parsed < 1 {
		return errors.New("want a whole number, at least 1")
	}
	*n = runCount(parsed)
	return nil
}
