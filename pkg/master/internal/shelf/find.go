package shelf

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/version"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const name = "hkminion"

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// InstalledWith gives the places in which "make install", the packages and a build put hkminion. The master's own
// copies come first: on a master that is also a node, the one beside it is the minion that is to be updated.
func InstalledWith(master string) []string {
	bin := filepath.Dir(master)
	return []string{
		filepath.Join(bin, "../lib/hakube/hkminion-amd64"), filepath.Join(bin, "../lib/hakube/hkminion-arm64"),
		filepath.Join(bin, name),
		"/usr/lib/hakube/hkminion-amd64", "/usr/lib/hakube/hkminion-arm64",
	}
}

// each describes the file of each architecture that has one, by the digest that read gives.
func (s Shelf) each(wanted string, read func(*os.File) (string, error)) (*hakubev1.MinionPrograms, error) {
	found := map[string]*hakubev1.MinionProgram{}
	for arch := range machines {
		file, source, err := s.find(arch, strings.TrimPrefix(wanted, "v"))
		if err != nil {
			return nil, err
		} else if file == nil {
			continue
		}
		digest, err := read(file)
		if _ = file.Close(); err != nil {
			return nil, err
		}
		found[arch] = &hakubev1.MinionProgram{Digest: digest, Source: source}
	}
	switch {
	case len(found) > 0:
		return &hakubev1.MinionPrograms{ByArch: found}, nil
	case wanted != "":
		return nil, refusal.BadInput(`the artifact store has no hkminion %.64q: see "hkmaster artifact list"`, wanted)
	}
	return nil, refusal.NotNow(`the master has no hkminion: put it beside hkmaster, or run "hkmaster artifact add hkminion VERSION FILE"`)
}

// find gives a nil file if the architecture has none.
func (s Shelf) find(arch, wanted string) (_ *os.File, source string, _ error) {
	if wanted == "" {
		for _, path := range s.Installed {
			file, err := os.Open(path)
			if err != nil {
				continue
			}
			if program, err := elf.NewFile(file); err == nil && program.Machine == machines[arch] {
				return file, path, nil
			}
			_ = file.Close()
		}
	}
	stored := slices.DeleteFunc(s.Artifacts.List(), func(e artifact.Entry) bool {
		return e.Name != name || e.Arch != arch || wanted != "" && e.Version != wanted
	})
	if len(stored) == 0 {
		return nil, "", nil
	}
	own := slices.IndexFunc(stored, func(e artifact.Entry) bool { return e.Version == strings.TrimPrefix(version.String(), "v") })
	if own < 0 && len(stored) > 1 {
		return nil, "", refusal.BadInput("the artifact store has both %s and %s: name the version, or remove one", stored[0].Ref, stored[1].Ref)
	}
	entry := stored[max(own, 0)]
	file, err := s.Artifacts.Blob(entry.Digest)
	return file, fmt.Sprint("the artifact ", entry.Ref), err
}
