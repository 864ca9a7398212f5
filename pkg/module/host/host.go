// Package host holds the states that manage single names in the hosts file.
package host

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module returns the host states.
func Module() state.Module {
	return state.Module{States: []state.Definition{
		state.Define("host.present", "Give a name its addresses in /etc/hosts, or in the file that the pillar key hosts.file names.", present),
		state.Define("host.absent", "Take a name off these addresses in that file.", absent),
		state.Define("host.only", "Give an address exactly these names in that file.", only),
	}}
}

type hostArgs struct {
	Name      string    `arg:"name,required" doc:"The host name."`
	Addresses []address `arg:"ip,required" doc:"The addresses."`
}

// Validate keeps a name from adding names or lines of its own.
func (a *hostArgs) Validate() error {
	if isNoName(a.Name) {
		return errors.New("name must be one host name")
	}
	if len(a.Addresses) == 0 {
		return errors.New("ip must hold an address")
	}
	return nil
}

func isNoName(name string) bool {
	return name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == '#' || unicode.IsSpace(r) || unicode.IsControl(r) })
}

type presentArgs struct {
	hostArgs
	Comment string `arg:"comment" doc:"A comment for the name's lines."`
	Clean   bool   `arg:"clean" doc:"Take the name off every other address."`
}

// Validate implements schema's check of a whole struct.
func (a *presentArgs) Validate() error {
	if a.Comment = strings.TrimSpace(a.Comment); strings.ContainsFunc(a.Comment, unicode.IsControl) {
		return errors.New("comment must be one line")
	}
	return a.hostArgs.Validate()
}

type onlyArgs struct {
	Address address  `arg:"name,required" doc:"The address."`
	Names   []string `arg:"hostnames,required" doc:"Its names; with none, it is removed."`
}

// Validate implements schema's check of a whole struct.
func (a *onlyArgs) Validate() error {
	if a.Names = strings.Fields(strings.Join(a.Names, " ")); slices.ContainsFunc(a.Names, isNoName) {
		return errors.New("hostnames must be host names")
	}
	return nil
}

func only(_ context.Context, env *state.Env, a *onlyArgs) (*state.Plan, error) {
	return hostfile.Edit(env, hostsFile(env), true, func(text string) (string, error) { return withOnly(text, a.Address, a.Names), nil })
}

type address struct{ netip.Addr }

// UnmarshalValue implements schema.Unmarshaler.
func (a *address) UnmarshalValue(v value.Value, at value.Origin) (err error) {
	text, _ := value.AsTyped(v, at)
	if a.Addr, err = netip.ParseAddr(text); err != nil || strings.ContainsAny(a.Zone(), " \t\r\n#") {
		return errors.New("must be an IP address")
	}
	return nil
}

func present(_ context.Context, env *state.Env, a *presentArgs) (*state.Plan, error) {
	return hostfile.Edit(env, hostsFile(env), true, func(text string) (string, error) {
		if a.Clean {
			text = without(text, a.Name, func(ip address) bool { return !slices.Contains(a.Addresses, ip) })
		}
		for _, ip := range a.Addresses {
			if text = with(text, a.Name, ip); a.Comment != "" {
				text = commented(text, a.Name, ip, "# "+a.Comment)
			}
		}
		return text, nil
	})
}

func absent(_ context.Context, env *state.Env, a *hostArgs) (*state.Plan, error) {
	return hostfile.Edit(env, hostsFile(env), false, func(text string) (string, error) {
		return without(text, a.Name, func(ip address) bool { return slices.Contains(a.Addresses, ip) }), nil
	})
}

func hostsFile(env *state.Env) hostfile.File {
	if path, ok := env.Pillar.Get("hosts.file"); ok {
		return hostfile.File{Path: value.Str(path)}
	}
	return hostfile.File{Path: "/etc/hosts"}
}
