package manager

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
)

// rpm is what dnf and zypper share.
type rpm struct{ Machine }

type rpmSettings struct{ arch, database string }

func (r rpm) settings(ctx context.Context) (rpmSettings, error) {
	r.Memory.mu.Lock()
	defer r.Memory.mu.Unlock()
	if r.Memory.rpm == nil {
		text, err := tool.Run(ctx, "rpm", "--eval", "%{_arch} %{_dbpath}")
		if err != nil {
			return rpmSettings{}, err
		}
		arch, folder, _ := strings.Cut(strings.TrimSpace(text), " ")
		r.Memory.rpm = &rpmSettings{arch, path.Join(".", folder)}
	}
	return *r.Memory.rpm, nil
}

// database gives the files of the three formats that rpm has had.
func (r rpm) database(ctx context.Context) ([]string, error) {
	s, err := r.settings(ctx)
	return []string{s.database + "/rpmdb.sqlite", s.database + "/rpmdb.sqlite-wal", s.database + "/Packages*"}, err
}

// read joins rpm's database with the holds that parse finds in the manager's files.
func (r rpm) read(ctx context.Context, holdFiles []string, parse func(string) []string) (*Inventory, error) {
	s, err := r.settings(ctx)
	if err != nil {
		return nil, err
	}
	text, err := tool.Run(ctx, "rpm", "--query", "--all", "--nodigest", "--nosignature",
		"--queryformat", `%{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}[ %{PROVIDENAME}]\n`)
	if err != nil {
		return nil, err
	}
	have := parseRPMs(text, s.arch)
	for _, file := range holdFiles {
		holds, err := fs.ReadFile(r.Root, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the held packages: %w", err)
		}
		for _, name := range parse(string(holds)) {
			have.Held[have.Name(name)] = true
		}
	}
	return have, nil
}

// rpmName gives the name under which the inventory lists a package.
func rpmName(name, arch, native string) string {
	if arch == native || arch == "noarch" {
		return name
	}
	return name + "." + arch
}

// parseRPMs reads lines of a name, an architecture, a version, and what the package provides.
func parseRPMs(text, native string) *Inventory {
	have := newInventory(version.RPM)
	have.native = "." + native
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 3 || words[0] == "gpg-pubkey" {
			continue
		}
		name := rpmName(words[0], words[1], native)
		versions := append(have.Versions(name), strings.TrimPrefix(words[2], "0:"))
		slices.SortFunc(versions, version.RPM.Compare)
		have.Packages[name] = Record{strings.Join(versions, ","), Whole}
		for _, provided := range words[3:] {
			if provided != words[0] && !strings.Contains(provided, "(") {
				have.Provided[provided] = true
			}
		}
	}
	return have
}

func (rpm) NameOf(ctx context.Context, file string) (string, error) {
	return tool.Run(ctx, "rpm", "--query", "--package", "--nosignature", "--queryformat", "%{NAME}", file)
}

var rpmArchitectures = []string{"i386", "i486", "i586", "i686", "x86_64", "aarch64", "armv7hl", "noarch"}

// cutArch takes glibc.i686 apart, but not python3.11. The suffix keeps its dot.
func cutArch(name string) (base, suffix string) {
	if suffix = path.Ext(name); suffix != "" && slices.Contains(rpmArchitectures, suffix[1:]) {
		return strings.TrimSuffix(name, suffix), suffix
	}
	return name, ""
}

// listing is one package in a manager's output.
type listing struct{ name, arch, version string }

func (r rpm) offers(ctx context.Context, listed []listing) (map[string]Offer, error) {
	s, err := r.settings(ctx)
	offers := map[string]Offer{}
	for _, l := range listed {
		name, v := rpmName(l.name, l.arch, s.arch), strings.TrimPrefix(l.version, "0:")
		if !slices.Contains(offers[name].Versions, v) {
			offers[name] = Offer{Versions: append(offers[name].Versions, v)}
		}
	}
	return offers, err
}

func (r rpm) upgrades(ctx context.Context, listed []listing) (map[string]string, error) {
	offers, err := r.offers(ctx, listed)
	versions := map[string]string{}
	for name, offer := range offers {
		versions[name] = slices.MaxFunc(offer.Versions, version.RPM.Compare)
	}
	return versions, err
}
