package hkmaster

import "github.com/spf13/cobra"

func (c commands) jobs() []*cobra.Command { return nil }
