// Package registry tells containerd of the pillar's registries.
package registry

import (
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/hakube/hakube/pkg/internal/registries"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/proc"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the registry states and the function registry.logins.
func Module() state.Module {
	return state.Module{
		States: []state.Definition{
			state.Define("registry.configured", "Write containerd's per-host configuration for the pillar's registries, and remove that of former ones.", configured),
			state.Define("registry.absent", "Remove all that registry.configured wrote.", absent),
		},
		Functions: []state.Function{
			state.Query("registry.logins", "Give, by host, the base64 of USER:PASSWORD for the pillar's registries and mirrors.", logins),
		},
	}
}

type folders struct {
	Name  string `arg:"name,required" doc:"containerd's config_path, which may also hold the machine's own files."`
	Trust string `arg:"trust" default:"/etc/hk/registries" doc:"The folder for the certificates."`
}

// Validate checks the paths.
func (f *folders) Validate() error {
	return errors.Join(hostfile.Absolute(f.Name), hostfile.Absolute(f.Trust))
}

// version1 matches the program, its package, and then its version.
var version1 = regexp.MustCompile(`^\S+ \S+ v?1\.`)

type configuredArgs struct {
	folders
	Containerd string `arg:"containerd" default:"containerd" doc:"The program that will read the files."`
}

func configured(ctx context.Context, env *state.Env, args *configuredArgs) (*state.Plan, error) {
	config, err := registries.FromPillar(env.Pillar)
	if err != nil {
		return nil, err
	}
	layout := layout{folders: args.folders}
	if slices.ContainsFunc(config.Namespaces, hasIPv6Mirror) {
		version, err := proc.Output(ctx, proc.Command{Args: []string{args.Containerd, "--version"}})
		if err != nil {
			return nil, err
		}
		layout.version1 = version1.MatchString(version)
	}
	return layout.plan(env, config.Namespaces)
}

func absent(_ context.Context, env *state.Env, args *folders) (*state.Plan, error) {
	return layout{folders: *args}.plan(env, nil)
}

// logins gives base64, which needs no escaping in TOML whatever a password holds.
func logins(_ context.Context, env *state.Env, _ *struct{}) (value.Value, error) {
	config, err := registries.FromPillar(env.Pillar)
	if err != nil {
		return nil, err
	}
	encoded := value.NewDict()
	for _, host := range slices.Sorted(maps.Keys(config.Logins)) {
		login := config.Logins[host]
		encoded.Set(host, base64.StdEncoding.EncodeToString([]byte(login.Username+":"+login.Password)))
	}
	return encoded, nil
}
