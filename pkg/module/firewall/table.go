package firewall

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

func nft(ctx context.Context, script string, args ...string) error {
	_, err := tool.Command{Program: "nft", Args: append(args, "-f", "-"), Input: script}.Run(ctx)
	return err
}

// loadTable loads before it saves, so that a file which is right was once in force.
// A first file is saved before, since nothing else would tell that there is a table.
func (w *work) loadTable(ctx context.Context, env *state.Env, path, script string) error {
	file, err := hostfile.Plan(env, hostfile.File{Path: path, Content: []byte(script), Mode: new(schema.Mode(0o644)), MakeDirs: true,
		Check: func(ctx context.Context, _ string) error { return nft(ctx, script, "--check") }})
	if err != nil {
		return err
	}
	listed, err := listTable(ctx)
	if err != nil {
		return err
	}
	load := func(ctx context.Context) error { return nft(ctx, script) }
	if file.Apply != nil && listed == "" {
		w.add(path, file.Changes, file.Apply)
	}
	if file.Apply != nil || !slices.Equal(outline(listed), outline(script)) {
		w.add("table "+table, "loaded", load)
	}
	if file.Apply != nil && listed != "" {
		w.add(path, file.Changes, file.Apply)
	}
	return nil
}

func (w *work) dropTable(ctx context.Context, path string) error {
	listed, err := listTable(ctx)
	if listed != "" {
		w.add("table "+table, "removed", func(ctx context.Context) error { return nft(ctx, dropScript) })
	}
	w.remove(path)
	return err
}

// listTable gives "" if there is none. It never lists the whole ruleset, since kube-proxy's part can be huge.
func listTable(ctx context.Context) (string, error) {
	if tool.Find("/", "nft") == "" {
		return "", nil // a test run may come before the package
	}
	listed, err := tool.Run(ctx, "nft", "list table "+table)
	if err != nil && strings.Contains(err.Error(), "No such file or directory") {
		return "", nil
	}
	return listed, err
}

// outline gives what a script and nft's listing of it share in every version of
// nft: each set's addresses, each chain's policy, and the rules' comments in order.
func outline(text string) (parts []string) {
	var block string
	for _, line := range conffile.Lines(text) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t,;", r) })
		switch {
		case len(words) == 0 || words[0] == "}":
		case len(words) == 3 && words[2] == "{" && words[0] != "elements":
			block = words[0]
			parts = append(parts, block+" "+words[1])
		case block == "set":
			for _, word := range words {
				if address, err := netip.ParseAddr(word); err == nil {
					parts = append(parts, address.String())
				}
			}
		case block == "chain" && words[0] == "type":
			parts = append(parts, "policy "+words[len(words)-1])
		case block == "chain":
			_, comment, _ := strings.Cut(line, " comment ")
			parts = append(parts, "rule "+comment)
		case words[0] == "flags":
			parts = append(parts, line) // a dormant table
		}
	}
	return sortAddresses(parts)
}

// sortAddresses orders each set's addresses, which some versions list by their hash.
func sortAddresses(parts []string) []string {
	start := 0
	for i, part := range append(slices.Clone(parts), "the end") {
		if strings.Contains(part, " ") {
			slices.Sort(parts[start:i])
			start = i + 1
		}
	}
	return parts
}
