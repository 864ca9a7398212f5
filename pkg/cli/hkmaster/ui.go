package hkmaster

import (
	"github.com/spf13/cobra"
)

func (commands) pages() []*cobra.Command { return nil }
