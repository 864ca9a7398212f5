package hkmaster

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/lint"
	"github.com/hakube/hakube/pkg/kube"
	"github.com/hakube/hakube/pkg/master"
	"github.com/hakube/hakube/pkg/module"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

func (c commands) lints() []*cobra.Command {
	var (
		pillarRoots []string
		id, given   string
	)
	cmd := &cobra.Command{
		Use:     "lint DIR...",
		Short:   "Find what would keep states or pillar from running, with no master",
		Example: "  hkmaster lint /srv/salt --pillar-root /srv/pillar",
		RunE: func(cmd *cobra.Command, roots []string) error {
			if len(roots)+len(pillarRoots) == 0 {
				return exit.Usage(errors.New("name a folder of states, or one of pillar with --pillar-root"))
			}
			samples, err := sampleMachines(id, given)
			if err != nil {
				return exit.Usage(err)
			}
			slog.SetDefault(slog.New(slog.DiscardHandler)) // what templates log is no finding
			report, err := lint.Run(lintInput(roots, pillarRoots, samples))
			if err != nil {
				return exit.Usage(err)
			}
			return operator{Global: c.Global, Command: cmd}.printFindings(report)
		},
	}
	cmd.Flags().StringArrayVar(&pillarRoots, "pillar-root", nil, "a `folder` of pillar files, to check and to render the states with; may be repeated")
	cmd.Flags().StringVar(&id, "id", "minion", "the `id` of the sample machines")
	cmd.Flags().StringVar(&given, "grains", "", "render for one machine, which has these grains in `JSON` or YAML")
	return []*cobra.Command{cmd}
}

func lintInput(roots, pillarRoots []string, samples []lint.Sample) lint.Input {
	registry := module.All()
	in := lint.Input{
		FileRoots: roots, PillarRoots: pillarRoots, Builtin: hakube.Tree(), Samples: samples,
		Functions: registry.Signatures(), States: lint.Vocabulary{Signatures: registry.StateSignatures(), Check: registry.CheckState},
	}
	in.Steps.Signatures, in.Steps.Check = orchestrate.Vocabulary(append(kube.StepTypes(), master.StepTypes()...))
	return in
}

// sampleMachines are this machine with the names of each family of systems, or with the grains given.
func sampleMachines(id, given string) (samples []lint.Sample, _ error) {
	parsed, err := sls.ParseYAML("--grains", []byte(given))
	own, isMapping := parsed.(*value.Dict)
	if err != nil {
		return nil, err
	} else if parsed != nil && !isMapping {
		return nil, fmt.Errorf("--grains must be a mapping, not %s", value.Kind(parsed))
	}
	for _, system := range []struct {
		family, os, full, codename, arch string
		major                            int64
	}{
		{"Debian", "Debian", "Debian", "bookworm", "amd64", 12},
		{"RedHat", "Rocky", "Rocky Linux", "Blue Onyx", "x86_64", 9},
		{"Suse", "SUSE", "Leap", "openSUSE Leap 15", "x86_64", 15},
	} {
		release := strconv.FormatInt(system.major, 10)
		facts := value.DictOf(
			"os_family", system.family, "os", system.os, "osfullname", system.full, "oscodename", system.codename, "osarch", system.arch,
			"osrelease", release, "osmajorrelease", system.major, "osrelease_info", value.NewList(system.major), "osfinger", system.full+"-"+release,
			"cpuarch", "x86_64", "init", "systemd", "roles", value.NewList(), "master", "master",
		)
		value.Merge(facts, own)
		if samples = append(samples, lint.Sample{Name: system.family, ID: id, Grains: grains.Collect(id, facts)}); own != nil {
			break
		}
	}
	return samples, nil
}

func (o operator) printFindings(report lint.Report) error {
	count := map[lint.Severity]int{}
	for _, f := range report.Findings {
		count[f.Severity]++
	}
	err := o.result(report, func() {
		for _, f := range report.Findings {
			at := value.Origin{File: f.File, Line: f.Line}
			o.say("%s", strings.ReplaceAll(fmt.Sprintf("%s: %s: %s", at, f.Severity, f.Message), "\n", `\n`))
		}
		o.note("files: %d, errors: %d, notes: %d", report.Files, count[lint.Error], count[lint.Note])
	})
	if err == nil && count[lint.Error] > 0 {
		return exit.Status(exit.Failed, nil)
	}
	return err
}
