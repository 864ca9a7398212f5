package grains

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// distributions holds Salt's os and os_family by the ID in os-release. With no os, NAME gives it.
var distributions = map[string]struct{ os, family string }{
	"debian":              {"Debian", "Debian"},
	"ubuntu":              {"Ubuntu", "Debian"},
	"raspbian":            {"Raspbian", "Debian"},
	"linuxmint":           {"Mint", "Debian"},
	"pop":                 {"Pop", "Debian"},
	"rhel":                {"RedHat", "RedHat"},
	"centos":              {"", "RedHat"},
	"fedora":              {"Fedora", "RedHat"},
	"rocky":               {"Rocky", "RedHat"},
	"almalinux":           {"AlmaLinux", "RedHat"},
	"amzn":                {"Amazon", "RedHat"},
	"ol":                  {"OEL", "RedHat"},
	"suse":                {"SUSE", "Suse"},
	"sles":                {"SUSE", "Suse"},
	"opensuse-leap":       {"SUSE", "Suse"},
	"opensuse-tumbleweed": {"SUSE", "Suse"},
	"arch":                {"Arch", "Arch"},
	"alpine":              {"Alpine", "Alpine"},
}

// debianArchitectures holds dpkg's names for the kernel's.
var debianArchitectures = map[string]string{
	"x86_64": "amd64", "aarch64": "arm64", "armv7l": "armhf", "i686": "i386", "ppc64le": "ppc64el",
}

type osRelease map[string]string

// names returns the grains os, os_family and osfullname.
func (r osRelease) names() (name, family, fullName string) {
	fullName = cmp.Or(r["NAME"], "Linux")
	known := distributions[r["ID"]]
	for like := range strings.FieldsSeq(r["ID_LIKE"]) {
		known.family = cmp.Or(known.family, distributions[like].family)
	}
	if strings.HasPrefix(r["CPE_NAME"], "cpe:/o:suse:") || strings.HasPrefix(r["CPE_NAME"], "cpe:/o:opensuse:") {
		known = distributions["suse"]
	}
	name = cmp.Or(known.os, strings.NewReplacer(" GNU/Linux", "", " Linux", "").Replace(fullName))
	if fullName == "openSUSE Leap" {
		fullName = "Leap"
	}
	return name, cmp.Or(known.family, name), fullName
}

// codename falls back on the pretty name, as Salt does, but for the systems that it knows to have one in brackets.
func (r osRelease) codename() string {
	if codename, given := r["VERSION_CODENAME"]; given {
		return codename
	}
	if _, bracketed, ok := strings.Cut(r["VERSION"], "("); ok && slices.Contains([]string{"rhel", "rocky", "almalinux"}, r["ID"]) {
		return strings.TrimSuffix(bracketed, ")")
	}
	return r["PRETTY_NAME"]
}

func addDistribution(grains *value.Dict, root fs.FS, machine string) {
	release := parseOSRelease(read(root, "etc/os-release", "usr/lib/os-release"))
	name, family, fullName := release.names()
	arch := machine
	if family == "Debian" {
		arch = cmp.Or(debianArchitectures[machine], machine)
	}

	version := release["VERSION_ID"]
	parts := value.NewList()
	for part := range strings.SplitSeq(version, ".") {
		if number, err := strconv.ParseInt(part, 10, 64); err == nil {
			parts.Items = append(parts.Items, number)
		}
	}
	fingerName := strings.TrimSuffix(fullName, " GNU/Linux")
	fingerVersion, _, _ := strings.Cut(version, ".")
	if name == "Ubuntu" || name == "Pop" {
		fingerVersion = version
	}
	value.Merge(grains, value.DictOf(
		"os", name,
		"os_family", family,
		"osfullname", fullName,
		"osrelease", version,
		"osrelease_info", parts,
		"oscodename", release.codename(),
		"osfinger", strings.TrimSuffix(fingerName+"-"+fingerVersion, "-"),
		"osarch", arch,
		"lsb_distrib_id", strings.TrimSuffix(release["NAME"], " GNU/Linux"),
		"lsb_distrib_release", version,
		"lsb_distrib_codename", release.codename(),
	))
	if parts.Len() > 0 {
		grains.Set("osmajorrelease", parts.Items[0])
	}
}

func parseOSRelease(text string) osRelease {
	unescape := strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`, "\\`", "`")
	fields := osRelease{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		key, field, ok := strings.Cut(strings.TrimSpace(line), "=")
		if !ok || strings.HasPrefix(key, "#") {
			continue
		}
		if len(field) >= 2 && (field[0] == '"' || field[0] == '\'') && field[len(field)-1] == field[0] {
			field = unescape.Replace(field[1 : len(field)-1])
		}
		fields[key] = field
	}
	return fields
}
