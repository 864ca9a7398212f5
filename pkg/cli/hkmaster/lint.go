package hkmaster

import "github.com/spf13/cobra"

func (c commands) lints() []*cobra.Command { return nil }
