// Package timezone sets the machine's time zone.
package timezone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const (
	zones     = "/usr/share/zoneinfo/"
	localTime = "/etc/localtime"
	// zoneName is Debian's second record of the zone.
	zoneName = "/etc/timezone"
)

// Module gives the state timezone.system and its functions.
func Module() state.Module { return machine("/").module() }

// machine is the root folder.
type machine string

func (m machine) module() state.Module {
	return state.Module{
		States: []state.Definition{state.Define("timezone.system", "Set the machine's time zone.", m.system)},
		Functions: []state.Function{
			state.Query("timezone.get_zone", "Give the name of the time zone.", m.getZone),
			state.Query("timezone.get_hwclock", "Tell whether the hardware clock keeps UTC or localtime.", m.getClock),
		},
	}
}

func (m machine) path(name string) string { return filepath.Join(string(m), name) }

// text is "" for a file that cannot be read: each is optional.
func (m machine) text(name string) string {
	content, _ := os.ReadFile(m.path(name))
	return string(content)
}

type systemArgs struct {
	Name string `arg:"name,required" doc:"The zone, as in Europe/Berlin."`
	UTC  bool   `arg:"utc" default:"true" doc:"Keep the hardware clock in UTC; false leaves it as it is."`
}

var zoneSyntax = regexp.MustCompile(`^[\w+-]+(/[\w+-]+)*$`)

// Validate keeps the name within the folder of zones.
func (a *systemArgs) Validate() error {
	if !zoneSyntax.MatchString(a.Name) || a.Name == "localtime" {
		return fmt.Errorf("%q is not the name of a time zone", a.Name)
	}
	return nil
}

func (m machine) system(_ context.Context, env *state.Env, args *systemArgs) (*state.Plan, error) {
	rules, err := os.ReadFile(m.path(zones + args.Name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, state.Missing("there is no zone %s in %s; check its spelling, and that tzdata is installed", args.Name, zones)
	case err != nil || !bytes.HasPrefix(rules, []byte("TZif")):
		return nil, errors.Join(fmt.Errorf("%s is not a time zone", args.Name), err)
	}
	changes := value.NewDict()
	// Zones with the same rules, such as UTC and Etc/UTC, are the same.
	move, toUTC := m.text(localTime) != string(rules), args.UTC && m.clockIsLocal()
	var named conffile.Edit
	if move {
		changes.Set("timezone", args.Name)
		named, err = conffile.Plan(env, m.path(zoneName), func(lines []string) ([]string, bool) { return []string{args.Name}, len(lines) > 0 })
	}
	if toUTC {
		changes.Set("utc", true)
	}
	if err != nil || changes.Len() == 0 {
		return state.Unchanged("the time zone is already %s", args.Name), err
	}
	return &state.Plan{Comment: "set the time zone to " + args.Name, Changes: changes, Apply: func(ctx context.Context) error {
		// The clock itself must be rewritten along with its setting.
		if toUTC {
			if _, err := tool.Run(ctx, "timedatectl", "set-local-rtc", "false"); err != nil {
				return err
			}
		}
		if err := named.Apply(ctx); err != nil || !move {
			return err
		}
		return renameio.Symlink(".."+zones+args.Name, m.path(localTime))
	}}, nil
}

func (m machine) clockIsLocal() bool {
	lines := conffile.Lines(m.text("/etc/adjtime"))
	return len(lines) > 2 && lines[2] == "LOCAL"
}

func (m machine) getClock(context.Context, *state.Env, *struct{}) (value.Value, error) {
	if m.clockIsLocal() {
		return "localtime", nil
	}
	return "UTC", nil
}

func (m machine) getZone(context.Context, *state.Env, *struct{}) (value.Value, error) {
	target, err := os.Readlink(m.path(localTime))
	if _, name, ok := strings.Cut(target, "/zoneinfo/"); ok {
		return name, nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "UTC", nil
	}
	if name := strings.TrimSpace(m.text(zoneName)); name != "" {
		return name, nil
	}
	return nil, fmt.Errorf("%s is not a link into %s, so the zone has no name", localTime, zones)
}
