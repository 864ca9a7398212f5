package hkmaster

import "github.com/spf13/cobra"

func (c commands) proxies() []*cobra.Command { return nil }
