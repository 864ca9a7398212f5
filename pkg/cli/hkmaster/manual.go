package hkmaster

import (
	"github.com/spf13/cobra"
)

func (commands) manuals() []*cobra.Command { return nil }
