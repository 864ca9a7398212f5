package hkmaster

import "github.com/spf13/cobra"

func (c commands) secrets() []*cobra.Command { return nil }
