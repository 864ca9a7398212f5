package hkmaster

import (
	"github.com/spf13/pflag"

	"github.com/hakube/hakube/pkg/master"
)

func historyFlags(*pflag.FlagSet, *master.History) {}
