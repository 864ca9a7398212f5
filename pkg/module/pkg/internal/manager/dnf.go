package manager

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

const dnfLocked = 200

var versionLocks = []string{"etc/dnf/plugins/versionlock.list", "etc/dnf/versionlock.toml"}

type dnf struct{ rpm }

func (d dnf) files(ctx context.Context) (layout, error) {
	database, err := d.database(ctx)
	return layout{
		database: append(database, versionLocks...),
		sources:  []string{"etc/yum.repos.d/*.repo"},
		lists:    []string{"var/cache/*dnf*/*/repodata/repomd.xml"},
	}, err
}

func (d dnf) inventory(ctx context.Context) (*Inventory, error) {
	return d.read(ctx, versionLocks, parseVersionLocks)
}

// versionLock matches "vim-2:9.0-1.el9.*" and its older form "2:vim-9.0-1.el9.*", or dnf 5's `name = "vim"`.
var versionLock = regexp.MustCompile(`(?m)^[ \t]*(?:(?:\d+:)?(\w[\w.+-]*)-[^\s-]+-[^\s-]+|name *= *"([^"\s]+)")\s*$`)

func parseVersionLocks(text string) (names []string) {
	for _, found := range versionLock.FindAllStringSubmatch(text, -1) {
		names = append(names, found[1]+found[2])
	}
	return names
}

func dnfRepos(o Options) []string {
	return slices.Concat(
		when(o.FromRepo != "", "--disablerepo=*", "--enablerepo="+o.FromRepo),
		when(o.DisableRepos != "", "--disablerepo="+o.DisableRepos),
		when(o.EnableRepos != "", "--enablerepo="+o.EnableRepos),
		when(o.DisableExcludes != "", "--disableexcludes="+o.DisableExcludes))
}

func dnfFlags(o Options) []string {
	return slices.Concat(dnfRepos(o), when(o.SkipVerify, "--nogpgcheck"), when(o.NoRecommends, "--setopt=install_weak_deps=False"))
}

func withoutRepositories(err error) bool {
	return err != nil && strings.Contains(err.Error(), "There are no enabled repositories")
}

func (d dnf) Refresh(ctx context.Context, strict bool, o Options) error {
	_, err := d.call(ctx, interruptible, slices.Concat([]string{"makecache", "--refresh", "--assumeyes"},
		dnfRepos(o), when(strict, "--setopt=*.skip_if_unavailable=False")))
	if withoutRepositories(err) {
		return nil
	}
	return err
}

func (d dnf) RefreshOne(ctx context.Context, name string, _ bool) error {
	return d.Refresh(ctx, true, Options{FromRepo: name})
}

func (d dnf) Offers(ctx context.Context, names []string, o Options) (map[string]Offer, error) {
	text, err := d.call(ctx, interruptible, slices.Concat([]string{
		"repoquery", "--quiet", "--available", "--queryformat", `offer %{name} %{arch} %{epoch}:%{version}-%{release}\n`,
	}, dnfRepos(o), names))
	if err != nil && !withoutRepositories(err) {
		return nil, err
	}
	return d.offers(ctx, parseQuery(text))
}

func parseQuery(text string) (listed []listing) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) == 4 && words[0] == "offer" {
			listed = append(listed, listing{words[1], words[2], words[3]})
		}
	}
	return listed
}

func nevra(t Target) string {
	name, arch := cutArch(t.Name)
	return name + "-" + t.Version + arch
}

func (d dnf) Install(ctx context.Context, targets []Target, o Options) error {
	verb := "install"
	if o.Reinstall {
		verb = "reinstall"
	}
	return d.change(ctx, slices.Concat([]string{verb}, dnfFlags(o), operands(targets, nevra)))
}

func (d dnf) Remove(ctx context.Context, targets []Target, _ bool) error {
	_, err := d.call(ctx, toTheEnd, append([]string{"remove", "--assumeyes"}, operands(targets, nevra)...))
	return err
}

func (d dnf) Upgrade(ctx context.Context, o Options) error {
	return d.change(ctx, append([]string{"upgrade"}, dnfFlags(o)...))
}

// Upgrades declines a real transaction. Unlike check-update, that has new dependencies, and nothing that cannot be had.
func (d dnf) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	text, err := d.call(ctx, interruptible, append([]string{"upgrade", "--assumeno"}, dnfFlags(o)...))
	if err != nil && !strings.Contains(text, "Operation aborted") && !withoutRepositories(err) {
		return nil, err
	}
	return d.upgrades(ctx, parseTransaction(text))
}

var (
	transactionPart = regexp.MustCompile(`(?m)^(?:Installing|Upgrading|Downgrading)[a-z /]*:\n((?: .*\n)+)`)
	// A long row goes on in the next line. Its columns are name, architecture, version, repository and size.
	transactionRow = regexp.MustCompile(`(?m)^ (\S+)\s+(\S+)\s+(\S+-\S+)\s+\S+\s+[\d.]+`)
)

func parseTransaction(text string) (listed []listing) {
	for _, part := range transactionPart.FindAllStringSubmatch(text, -1) {
		for _, row := range transactionRow.FindAllStringSubmatch(part[1], -1) {
			listed = append(listed, listing{row[1], row[2], row[3]})
		}
	}
	return listed
}

func (d dnf) Hold(ctx context.Context, names []string, held bool) error {
	verb := "delete"
	if held {
		verb = "add"
	}
	_, err := d.call(ctx, interruptible, append([]string{"versionlock", verb}, names...))
	if err != nil && strings.Contains(err.Error(), "No such command") {
		return fmt.Errorf("holding packages needs dnf's versionlock plugin; install python3-dnf-plugin-versionlock: %w", err)
	}
	return err
}

// change downloads in a step of its own, since only that can be cancelled.
func (d dnf) change(ctx context.Context, args []string) error {
	args = append(args, "--assumeyes")
	_, err := d.call(ctx, interruptible, append(slices.Clone(args), "--downloadonly"))
	if err == nil {
		_, err = d.call(ctx, toTheEnd, args)
	}
	return err
}

// call has dnf give up on a lock, for which it would wait without end.
func (d dnf) call(ctx context.Context, how manner, args []string) (string, error) {
	return d.trusting("--setopt=sslcacert=", append(args, "--setopt=exit_on_lock=True"), func(args []string) (string, error) {
		command := tool.Command{Program: "dnf", Args: args, MergeOutput: true}
		return d.run(ctx, how, command, func(err error) bool { return tool.Status(err) == dnfLocked })
	})
}
