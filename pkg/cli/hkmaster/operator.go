package hkmaster

import (
	"github.com/spf13/cobra"
)

func (commands) operators() []*cobra.Command { return nil }
