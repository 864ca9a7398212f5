package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/proxy"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// providers holds the managers' names, and those of Salt's modules for them.
var providers = map[string]manager.Kind{
	"apt": manager.Apt, "aptpkg": manager.Apt,
	"dnf": manager.Dnf, "yum": manager.Dnf, "yumpkg": manager.Dnf,
	"zypper": manager.Zypper, "zypperpkg": manager.Zypper,
}

type provider manager.Kind

// UnmarshalValue reads a name, or Salt's longer form "- pkg: NAME".
func (p *provider) UnmarshalValue(v value.Value, _ value.Origin) error {
	if list, ok := v.(*value.List); ok && list.Len() == 1 {
		v, _ = value.Lookup(list.Items[0], "pkg", ":")
	}
	name, _ := v.(string)
	if *p = provider(providers[name]); *p == "" {
		return errors.New("must be apt, dnf or zypper")
	}
	return nil
}

type providerArgs struct {
	Provider provider `arg:"provider" doc:"apt, dnf or zypper; by default providers:pkg in the grains or pillar, or else the machine's own."`
}

func (a *providerArgs) choose(env *state.Env, root string) (manager.Kind, error) {
	chosen := a.Provider
	for _, settings := range []*value.Dict{env.Grains, env.Pillar} {
		if given, _ := value.Lookup(settings, "providers:pkg", ":"); chosen == "" && given != nil {
			if err := chosen.UnmarshalValue(given, value.Origin{}); err != nil {
				return "", fmt.Errorf("providers:pkg %w", err)
			}
		}
	}
	family, _ := env.Grains.Get("os_family")
	usual := map[string]manager.Kind{"Debian": manager.Apt, "RedHat": manager.Dnf, "Suse": manager.Zypper}[value.Str(family)]
	if kind := cmp.Or(manager.Kind(chosen), usual); kind != "" {
		return kind, nil
	}
	for _, kind := range []manager.Kind{manager.Zypper, manager.Dnf, manager.Apt} {
		if tool.Find(root, string(kind)) != "" {
			return kind, nil
		}
	}
	return "", fmt.Errorf("this machine, whose os_family is %s, has none of apt, dnf and zypper", value.Str(family))
}

// arguments are those of any state or function here. A field tagged for:"KIND,KIND" is only for those managers.
type arguments interface {
	choose(env *state.Env, root string) (manager.Kind, error)
}

func refuseForeign(args arguments, kind manager.Kind) error {
	var foreign []string
	given := reflect.ValueOf(args).Elem()
	for _, field := range reflect.VisibleFields(given.Type()) {
		kinds, limited := field.Tag.Lookup("for")
		if limited && !given.FieldByIndex(field.Index).IsZero() && !slices.Contains(strings.Split(kinds, ","), string(kind)) {
			foreign = append(foreign, field.Tag.Get("arg"))
		}
	}
	if len(foreign) > 0 {
		return fmt.Errorf("%s cannot be used with %s", strings.Join(foreign, ", "), kind)
	}
	return nil
}

// supported refuses another manager's arguments. A machine with no manager fails only the states that get their turn.
func supported(env *state.Env, args arguments) error {
	if kind, err := args.choose(env, "/"); err == nil {
		return refuseForeign(args, kind)
	}
	return nil
}

// machine is the root folder.
type machine string

type memoryKey struct{}

// memory lasts for a state run.
func memory(env *state.Env) *manager.Memory {
	kept, _ := env.Memo().LoadOrStore(memoryKey{}, new(manager.Memory))
	return kept.(*manager.Memory)
}

func (root machine) manager(env *state.Env, args arguments) (*manager.Manager, error) {
	kind, err := args.choose(env, string(root))
	if err != nil {
		return nil, err
	}
	return manager.New(kind, manager.Machine{
		Root: os.DirFS(string(root)), Env: proxy.Environment(env), CA: proxy.CA(env), Memory: memory(env),
	}), nil
}

// session is a manager with what it had installed when a plan began.
type session struct {
	*manager.Manager
	have *manager.Inventory
	env  *state.Env
}

func (root machine) open(ctx context.Context, env *state.Env, args arguments) (*session, error) {
	m, err := root.manager(env, args)
	if err == nil {
		err = refuseForeign(args, m.Kind)
	}
	if err != nil {
		return nil, err
	}
	have, err := m.Inventory(ctx)
	return &session{m, have, env}, err
}
