package hkmaster

import (
	"github.com/spf13/cobra"
)

func (commands) inventories() []*cobra.Command { return nil }
