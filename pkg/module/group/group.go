// Package group manages local groups.
package group

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/accounts"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the group states and functions.
func Module() state.Module {
	m := machine{os.DirFS("/")}
	return state.Module{States: []state.Definition{
		state.Define("group.present", "Keep a local group.", m.present),
		state.Define("group.absent", "Remove a local group.", m.absent),
	}, Functions: []state.Function{
		state.Query("group.info", "Give a group's number and members, or {} if there is no such group.", m.info),
		state.Query("group.getent", "Give group.info of every local group.", m.all),
	}}
}

type machine struct{ root fs.FS }

type presentArgs struct {
	Name      string    `arg:"name,required" doc:"The group."`
	GID       *uint32   `arg:"gid" doc:"Its number."`
	System    bool      `arg:"system" doc:"Take a new group's number from the system range."`
	NonUnique bool      `arg:"non_unique" doc:"Let it share its number with another group."`
	Members   *[]string `arg:"members" doc:"Exactly its members."`
	AddUsers  []string  `arg:"addusers" doc:"Users who must be members."`
	DelUsers  []string  `arg:"delusers" doc:"Users who must not be members."`
}

// Validate checks the names, and that they do not contradict each other.
func (a *presentArgs) Validate() error {
	if a.Members != nil && len(a.AddUsers)+len(a.DelUsers) > 0 {
		return errors.New("members cannot be combined with addusers or delusers")
	}
	if i := slices.IndexFunc(a.AddUsers, func(u string) bool { return slices.Contains(a.DelUsers, u) }); i >= 0 {
		return fmt.Errorf("%s is in both addusers and delusers", a.AddUsers[i])
	}
	return accounts.CheckNames(slices.Concat([]string{a.Name}, a.members(nil), a.DelUsers)...)
}

func (a *presentArgs) members(have []string) []string {
	if a.Members != nil {
		return accounts.Set(*a.Members)
	}
	return slices.DeleteFunc(accounts.Set(have, a.AddUsers), func(u string) bool { return slices.Contains(a.DelUsers, u) })
}

func (m machine) present(ctx context.Context, _ *state.Env, args *presentArgs) (*state.Plan, error) {
	db, err := accounts.Read(m.root)
	if err != nil {
		return nil, err
	}
	changes := value.NewDict()
	have, comment, command := db.Group(args.Name), "update group ", []string{"groupmod"}
	if have == nil {
		have, comment, command = &accounts.Group{}, "add group ", []string{"groupadd"}
		changes.Set("name", args.Name)
		if args.System {
			command = append(command, "--system")
		}
	}
	if args.GID != nil {
		if gid := strconv.FormatUint(uint64(*args.GID), 10); gid != have.GID {
			if other := db.Group(gid); args.NonUnique {
				command = append(command, "--non-unique")
			} else if other != nil {
				return nil, fmt.Errorf("gid %s belongs to the group %s; set non_unique to share it", gid, other.Name)
			}
			changes.Set("gid", int64(*args.GID))
			command = append(command, "--gid", gid)
		}
	}
	var commands [][]string
	if changes.Len() > 0 {
		commands = append(commands, append(command, args.Name))
	}
	if members := args.members(have.Members); !slices.Equal(members, accounts.Set(have.Members)) {
		for _, member := range members {
			if user, err := db.FindUser(ctx, member); err != nil {
				return nil, err
			} else if user == nil {
				return nil, state.Missing("there is no user %s", member)
			}
		}
		changes.Set("members", value.Strings(members))
		commands = append(commands, []string{"gpasswd", "--members", strings.Join(members, ","), args.Name})
	}
	if len(commands) == 0 {
		return state.Unchanged("group %s is already right", args.Name), nil
	}
	return &state.Plan{Comment: comment + args.Name, Changes: changes, Apply: func(ctx context.Context) error {
		for _, c := range commands {
			if _, err := tool.Run(ctx, c[0], c[1:]...); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

type absentArgs struct {
	Name string `arg:"name,required" doc:"The group."`
}

// Validate checks the name.
func (a *absentArgs) Validate() error { return accounts.CheckNames(a.Name) }

func (m machine) absent(_ context.Context, _ *state.Env, args *absentArgs) (*state.Plan, error) {
	db, err := accounts.Read(m.root)
	if err != nil {
		return nil, err
	}
	if db.Group(args.Name) == nil {
		return state.Unchanged("there is no group %s", args.Name), nil
	}
	return &state.Plan{Comment: "remove group " + args.Name, Changes: value.DictOf(args.Name, "removed"), Apply: func(ctx context.Context) error {
		_, err := tool.Run(ctx, "groupdel", args.Name)
		return err
	}}, nil
}
