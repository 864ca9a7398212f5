package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/lab/internal/machine"
	"github.com/hakube/hakube/pkg/lab/internal/network"
	"github.com/hakube/hakube/pkg/lab/internal/parts"
)

const (
	recordFile  = "lab.json"
	adminName   = "admin"
	artifactDir = "/srv/hakube/artifacts"
	// packageDir is named in the hosts' sources.list.
	packageDir = "/media/packages"

	// Hosts take the addresses .10 to .199. The rest are free for virtual addresses.
	firstNumber = 10
	maxHosts    = 190
)

var errNoLab = errors.New("no lab is up")

// record is lab.json.
type record struct {
	Parts    parts.Set    `json:"parts"`
	Networks int          `json:"networks"`
	Disks    bool         `json:"disks"`
	Bare     bool         `json:"bare"`
	Hosts    []hostRecord `json:"hosts"`
}

type hostRecord struct {
	Name string `json:"name"`
	// Number is the last byte of its addresses.
	Number uint8 `json:"number"`
	// Roles are those it was made with; the master may since have changed them.
	Roles []string `json:"roles"`
}

var hostName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

func (r *record) add(name string, roles ...string) (hostRecord, error) {
	if !hostName.MatchString(name) {
		return hostRecord{}, exit.Usage(fmt.Errorf("%q is not a host name: use up to 63 lower-case letters, digits and inner hyphens", name))
	}
	if _, err := r.find(name); err == nil {
		return hostRecord{}, exit.Usage(fmt.Errorf("the lab has a host %s already", name))
	}
	if len(r.Hosts) >= maxHosts {
		return hostRecord{}, exit.Usage(fmt.Errorf("a lab holds at most %d hosts", maxHosts))
	}
	host := hostRecord{Name: name, Number: uint8(firstNumber + len(r.Hosts)), Roles: append([]string{}, roles...)}
	r.Hosts = append(r.Hosts, host)
	return host, nil
}

func (r *record) find(name string) (hostRecord, error) {
	if i := slices.IndexFunc(r.Hosts, func(host hostRecord) bool { return host.Name == name }); i >= 0 {
		return r.Hosts[i], nil
	}
	var names []string
	for _, host := range r.Hosts {
		names = append(names, host.Name)
	}
	return hostRecord{}, exit.Usage(fmt.Errorf("the lab has no host %q; it has %s", name, strings.Join(names, ", ")))
}

func (l *Lab) load() (*record, error) {
	if err := needRootAndRunc(); err != nil {
		return nil, err
	}
	return l.readRecord()
}

func (l *Lab) readRecord() (*record, error) {
	text, err := os.ReadFile(l.path(recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s: run hklab up", errNoLab, l.config.Dir)
	} else if err != nil {
		return nil, err
	}
	var r record
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", l.path(recordFile), err)
	}
	// Down removes folders on the word of this file, so it must be ours.
	if len(r.Hosts) == 0 || r.Hosts[0].Name != adminName {
		return nil, fmt.Errorf("%s does not describe a lab", l.path(recordFile))
	}
	return &r, nil
}

func (l *Lab) save(r *record) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(l.path(recordFile), text, 0o600)
}

func (l *Lab) machine(r *record, host hostRecord) machine.Machine {
	m := machine.Machine{
		Name:   host.Name,
		Dir:    l.path("hosts", host.Name),
		Cgroup: l.ID() + "-" + host.Name,
		Layers: []string{l.path("layer"), r.Parts.RootFS},
		Port:   network.Port{Switch: l.networkSwitch(), Number: host.Number, Networks: r.Networks},
		Shares: map[string]string{packageDir: r.Parts.Packages},
	}
	if r.Disks {
		m.SecondDisk = fmt.Sprint(l.ID(), "-", host.Number)
	}
	if host.Name == adminName {
		m.Shares[artifactDir] = r.Parts.Artifacts
	}
	return m
}

func (l *Lab) machineNamed(name string) (machine.Machine, error) {
	r, err := l.load()
	if err != nil {
		return machine.Machine{}, err
	}
	host, err := r.find(name)
	return l.machine(r, host), err
}
