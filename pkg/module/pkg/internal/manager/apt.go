package manager

import (
	"context"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

// namesOnly keeps apt from taking a name for a regular expression.
const namesOnly = "--option=APT::Cmd::Pattern-Only=true"

type apt struct{ Machine }

func (apt) files(context.Context) (layout, error) {
	return layout{
		database: []string{"var/lib/dpkg/status"},
		sources:  []string{"etc/apt/sources.list", "etc/apt/sources.list.d/*"},
		lists:    []string{"var/lib/apt/lists/partial"},
	}, nil
}

func (a apt) inventory(context.Context) (*Inventory, error) {
	text, err := fs.ReadFile(a.Root, "var/lib/dpkg/status")
	return parseStatus(string(text)), err
}

func (a apt) Refresh(ctx context.Context, strict bool, _ Options) error {
	return a.aptGet(ctx, interruptible, append([]string{"update", "--quiet"}, when(strict, "--option=APT::Update::Error-Mode=any")...))
}

func (a apt) RefreshOne(ctx context.Context, line string, _ bool) error {
	list, err := temporary("hakube-*.list", line+"\n", 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(list) }()
	return a.aptGet(ctx, interruptible, []string{
		"update", "--quiet", "--no-list-cleanup", "--option=Dir::Etc::SourceList=" + list, "--option=Dir::Etc::SourceParts=/dev/null",
	})
}

func targetRelease(o Options) []string { return when(o.FromRepo != "", "--target-release="+o.FromRepo) }

func (apt) Offers(ctx context.Context, names []string, o Options) (map[string]Offer, error) {
	policy, err := tool.Run(ctx, "apt-cache", slices.Concat([]string{"policy", "--quiet", namesOnly}, targetRelease(o), names)...)
	return parsePolicy(policy), err
}

var (
	policyVersion = regexp.MustCompile(`^ (?:\*\*\*|   ) (\S+) -?\d+`)
	policyOrigin  = regexp.MustCompile(`^ {7,}-?\d+ .* Packages$`)
)

// parsePolicy leaves out the versions that only dpkg's database knows.
func parsePolicy(text string) map[string]Offer {
	offers := map[string]Offer{}
	var name, candidate, listed string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\n")
		if header, ok := strings.CutSuffix(line, ":"); ok && !strings.HasPrefix(line, " ") {
			name, candidate, listed = header, "", ""
		} else if rest, ok := strings.CutPrefix(line, "  Candidate: "); ok && rest != "(none)" {
			candidate = rest
		} else if found := policyVersion.FindStringSubmatch(line); found != nil {
			listed = found[1]
		} else if listed != "" && policyOrigin.MatchString(line) {
			offers[name] = Offer{append(offers[name].Versions, listed), candidate}
			listed = ""
		}
	}
	return offers
}

func (a apt) Install(ctx context.Context, targets []Target, o Options) error {
	return a.change(ctx, slices.Concat([]string{"install"}, aptFlags(o),
		when(o.Reinstall, "--reinstall"), when(anyExact(targets), "--allow-downgrades"), operands(targets, withEquals)))
}

func aptFlags(o Options) []string {
	return slices.Concat(targetRelease(o), when(o.NoRecommends, "--no-install-recommends"), when(o.SkipVerify, "--allow-unauthenticated"))
}

func (a apt) Remove(ctx context.Context, targets []Target, purge bool) error {
	verb := "remove"
	if purge {
		verb = "purge"
	}
	return a.change(ctx, append([]string{verb}, operands(targets, func(t Target) string { return t.Name })...))
}

func aptUpgrade(o Options) []string {
	verb := "dist-upgrade"
	if o.DistUpgrade != nil && !*o.DistUpgrade {
		verb = "upgrade"
	}
	return append([]string{verb}, aptFlags(o)...)
}

func (a apt) Upgrade(ctx context.Context, o Options) error { return a.change(ctx, aptUpgrade(o)) }

func (apt) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	simulation, err := tool.Run(ctx, "apt-get", append(aptUpgrade(o), "--simulate", "--quiet")...)
	return parseSimulation(simulation), err
}

// simulated matches a line such as "Inst libc6 [2.36-9] (2.36-10 Debian:12/stable [amd64])".
var simulated = regexp.MustCompile(`(?m)^Inst (\S+) (?:\[\S+\] )?\((\S+) `)

func parseSimulation(text string) map[string]string {
	versions := map[string]string{}
	for _, found := range simulated.FindAllStringSubmatch(text, -1) {
		versions[found[1]] = found[2]
	}
	return versions
}

func (a apt) Hold(ctx context.Context, names []string, held bool) error {
	verb := "unhold"
	if held {
		verb = "hold"
	}
	_, err := a.call(ctx, toTheEnd, "apt-mark", append([]string{verb, namesOnly}, names...))
	return err
}

func (apt) NameOf(ctx context.Context, file string) (string, error) {
	return tool.Run(ctx, "dpkg-deb", "--show", "--showformat=${Package}", file)
}

// change keeps edited configuration files, and first finishes a dpkg run that was cut short.
// It downloads in a step of its own, since only that can be cancelled.
func (a apt) change(ctx context.Context, args []string) error {
	args = append(args, "--yes", "--quiet", namesOnly,
		"--option=Dpkg::Options::=--force-confdef", "--option=Dpkg::Options::=--force-confold")
	attempt := func() error {
		if err := a.aptGet(ctx, interruptible, append(slices.Clone(args), "--download-only")); err != nil {
			return err
		}
		return a.aptGet(ctx, toTheEnd, args)
	}
	err := attempt()
	if err == nil || !strings.Contains(err.Error(), "dpkg was interrupted") {
		return err
	}
	if _, err := a.call(ctx, toTheEnd, "dpkg", []string{"--configure", "--pending", "--force-confdef", "--force-confold"}); err != nil {
		return err
	}
	return attempt()
}

func (a apt) aptGet(ctx context.Context, how manner, args []string) error {
	_, err := a.trusting("--option=Acquire::https::CAInfo=", args, func(args []string) (string, error) {
		return a.call(ctx, how, "apt-get", args)
	})
	return err
}

// call waits for other package managers. apt's own option for that covers only one of its three locks.
func (a apt) call(ctx context.Context, how manner, program string, args []string) (string, error) {
	command := tool.Command{Program: program, Args: args, MergeOutput: true, Env: []string{
		"DEBIAN_FRONTEND=noninteractive", "APT_LISTCHANGES_FRONTEND=none", "UCF_FORCE_CONFFOLD=1",
		"NEEDRESTART_MODE=l", // only list: a restart here would bypass the master's permits
	}}
	return a.run(ctx, how, command, func(err error) bool {
		return strings.Contains(err.Error(), "Could not get lock") || strings.Contains(err.Error(), "locked by another process")
	})
}
