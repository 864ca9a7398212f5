package manager

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

// zypper's exit statuses.
const (
	zypperNoRepositories = 6
	zypperLocked         = 7
	zypperRebootNeeded   = 102
	zypperRunAgain       = 103
	zypperNotFound       = 104
	zypperSkippedRepos   = 106
)

var zypperLocks = []string{"etc/zypp/locks"}

type zypper struct{ rpm }

func (z zypper) files(ctx context.Context) (layout, error) {
	database, err := z.database(ctx)
	return layout{
		database: append(database, zypperLocks...),
		sources:  []string{"etc/zypp/repos.d/*.repo"},
		lists:    []string{"var/cache/zypp/raw/*/repodata/repomd.xml"},
	}, err
}

func (z zypper) inventory(ctx context.Context) (*Inventory, error) {
	return z.read(ctx, zypperLocks, parseLocks)
}

// parseLocks gives the names in the locks on packages. Empty lines part the locks.
func parseLocks(text string) (names []string) {
	var name, kind string
	for line := range strings.Lines(text + "\n\n") {
		switch key, rest, _ := strings.Cut(line, ":"); strings.TrimSpace(key) {
		case "solvable_name":
			name = strings.TrimSpace(rest)
		case "type":
			kind = strings.TrimSpace(rest)
		case "":
			if name != "" && (kind == "" || kind == "package") {
				names = append(names, name)
			}
			name, kind = "", ""
		}
	}
	return names
}

func (z zypper) Refresh(ctx context.Context, _ bool, _ Options) error {
	_, err := z.call(ctx, interruptible, []string{"refresh"}, zypperNoRepositories)
	return err
}

func (z zypper) RefreshOne(ctx context.Context, name string, importKeys bool) error {
	_, err := z.call(ctx, interruptible, append(when(importKeys, "--gpg-auto-import-keys"), "refresh", "--force", name))
	return err
}

func (z zypper) Offers(ctx context.Context, names []string, o Options) (map[string]Offer, error) {
	args := slices.Concat([]string{"search", "--details", "--match-exact", "--type", "package"}, when(o.FromRepo != "", "--repo", o.FromRepo))
	for _, name := range names {
		base, _ := cutArch(name)
		args = append(args, base)
	}
	listed, err := z.query(ctx, args, "solvable-list")
	if err != nil {
		return nil, err
	}
	return z.offers(ctx, listed)
}

// zypperChange gives the arguments of a command that installs.
func zypperChange(verb string, o Options) []string {
	return slices.Concat(when(o.SkipVerify, "--no-gpg-checks"), []string{verb, "--auto-agree-with-licenses"},
		when(o.NoRecommends, "--no-recommends"))
}

func (z zypper) Install(ctx context.Context, targets []Target, o Options) error {
	return z.change(ctx, zypperChange("install", o), slices.Concat(when(o.FromRepo != "", "--from", o.FromRepo),
		when(o.Reinstall, "--force"), when(anyExact(targets), "--oldpackage"), operands(targets, withEquals)))
}

func (z zypper) Remove(ctx context.Context, targets []Target, _ bool) error {
	_, err := z.call(ctx, toTheEnd, append([]string{"--no-refresh", "remove"}, operands(targets, withEquals)...), zypperSkippedRepos)
	return err
}

func zypperUpgrade(o Options) []string {
	verb := "update"
	if o.DistUpgrade != nil && *o.DistUpgrade {
		verb = "dist-upgrade"
	}
	return append(zypperChange(verb, o), when(o.FromRepo != "", "--repo", o.FromRepo)...)
}

func (z zypper) Upgrade(ctx context.Context, o Options) error {
	return z.change(ctx, zypperUpgrade(o), nil)
}

func (z zypper) Upgrades(ctx context.Context, o Options) (map[string]string, error) {
	listed, err := z.query(ctx, append(zypperUpgrade(o), "--dry-run"), "to-install", "to-upgrade", "to-downgrade")
	if err != nil {
		return nil, err
	}
	return z.upgrades(ctx, listed)
}

func (z zypper) Hold(ctx context.Context, names []string, held bool) error {
	verb := "removelock"
	if held {
		verb = "addlock"
	}
	_, err := z.call(ctx, interruptible, append([]string{"--no-refresh", verb}, names...))
	return err
}

// change downloads in a step of its own, since only that can be cancelled.
func (z zypper) change(ctx context.Context, command, rest []string) error {
	command = append([]string{"--no-refresh"}, command...)
	_, err := z.call(ctx, interruptible, slices.Concat(command, []string{"--download-only"}, rest), zypperSkippedRepos)
	if err == nil {
		_, err = z.call(ctx, toTheEnd, slices.Concat(command, rest), zypperSkippedRepos)
	}
	// zypper stops once it has upgraded itself.
	if tool.Status(err) == zypperRunAgain {
		_, err = z.call(ctx, toTheEnd, slices.Concat(command, rest), zypperSkippedRepos)
	}
	return err
}

func (z zypper) query(ctx context.Context, args []string, lists ...string) ([]listing, error) {
	text, err := z.call(ctx, interruptible, append([]string{"--xmlout", "--no-refresh"}, args...),
		zypperNotFound, zypperSkippedRepos, zypperNoRepositories)
	if err != nil {
		return nil, err
	}
	return parseSolvables(text, lists...)
}

// parseSolvables gives the packages within the named elements, except those that only rpm's database knows.
func parseSolvables(text string, lists ...string) (listed []listing, err error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return listed, nil
		}
		var list struct {
			Items []struct {
				Name       string `xml:"name,attr"`
				Arch       string `xml:"arch,attr"`
				Edition    string `xml:"edition,attr"`
				Kind       string `xml:"kind,attr"`
				Type       string `xml:"type,attr"`
				Repository string `xml:"repository,attr"`
			} `xml:"solvable"`
		}
		if start, ok := token.(xml.StartElement); ok && slices.Contains(lists, start.Name.Local) {
			err = decoder.DecodeElement(&list, &start)
		}
		if err != nil {
			return nil, fmt.Errorf("read zypper's answer: %w", err)
		}
		for _, item := range list.Items {
			if (item.Kind == "package" || item.Type == "package") && item.Repository != "(System Packages)" {
				listed = append(listed, listing{item.Name, item.Arch, item.Edition})
			}
		}
	}
}

// call takes the harmless statuses for success.
func (z zypper) call(ctx context.Context, how manner, args []string, harmless ...int) (string, error) {
	command := tool.Command{Program: "zypper", Args: append([]string{"--non-interactive"}, args...), MergeOutput: !slices.Contains(args, "--xmlout")}
	text, err := z.run(ctx, how, command, func(err error) bool { return tool.Status(err) == zypperLocked })
	switch status := tool.Status(err); {
	case status == zypperRebootNeeded || slices.Contains(harmless, status):
		return text, nil
	case err != nil && z.CA != "" && strings.Contains(err.Error(), "SSL certificate"):
		return text, fmt.Errorf("%w\nzypper cannot be given proxy:ca; add that to /etc/pki/trust/anchors", err)
	}
	return text, err
}
