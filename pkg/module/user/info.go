package user

import (
	"context"
	"fmt"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/accounts"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// commentFields are the parts of the comment in /etc/passwd, which has commas between them.
var commentFields = [...]string{"fullname", "roomnumber", "workphone", "homephone", "other"}

func splitComment(comment string) (parts [len(commentFields)]string) {
	copy(parts[:], strings.SplitN(comment, ",", len(parts)))
	return parts
}

// groupsOf includes the primary group.
func groupsOf(ctx context.Context, db *accounts.Database, u *accounts.User) ([]string, error) {
	if db.User(u.Name) == nil {
		// Names may hold spaces in a directory.
		text, err := tool.Run(ctx, "id", "--groups", "--name", "--zero", "--", u.Name)
		return accounts.Set(strings.FieldsFunc(text, func(r rune) bool { return r == 0 })), err
	}
	if primary := db.Group(u.GID); primary != nil {
		return accounts.Set(db.GroupsOf(u.Name), []string{primary.Name}), nil
	}
	return db.GroupsOf(u.Name), nil
}

func describe(ctx context.Context, db *accounts.Database, u *accounts.User) (*value.Dict, error) {
	groups, err := groupsOf(ctx, db, u)
	info := state.Dict("gid", accounts.Number(u.GID), "groups", value.Strings(groups), "home", u.Home, "name", u.Name,
		"passwd", "x", "shell", u.Shell, "uid", accounts.Number(u.UID))
	for i, part := range splitComment(u.Comment) {
		info.Set(commentFields[i], part)
	}
	return info, err
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The user."`
}

// find gives nil for a user that does not exist.
func (m machine) find(ctx context.Context, name string) (*accounts.Database, *accounts.User, error) {
	db, err := accounts.Read(m.root)
	if err != nil {
		return nil, nil, err
	}
	u, err := db.FindUser(ctx, name)
	return db, u, err
}

func (m machine) info(ctx context.Context, _ *state.Env, args *nameArgs) (value.Value, error) {
	db, u, err := m.find(ctx, args.Name)
	if u == nil {
		return value.NewDict(), err
	}
	return describe(ctx, db, u)
}

func (m machine) listGroups(ctx context.Context, _ *state.Env, args *nameArgs) (value.Value, error) {
	db, u, err := m.find(ctx, args.Name)
	if u == nil {
		return value.NewList(), err
	}
	groups, err := groupsOf(ctx, db, u)
	return value.Strings(groups), err
}

func (m machine) primaryGroup(ctx context.Context, _ *state.Env, args *nameArgs) (value.Value, error) {
	db, u, err := m.find(ctx, args.Name)
	if err != nil {
		return nil, err
	} else if u == nil {
		return nil, state.Missing("there is no user %s", args.Name)
	}
	group, err := db.FindGroup(ctx, u.GID)
	if err != nil {
		return nil, err
	} else if group == nil {
		return nil, fmt.Errorf("no group has %s's gid, %s", u.Name, u.GID)
	}
	return group.Name, nil
}

func (m machine) all(ctx context.Context, _ *state.Env, _ *struct{}) (value.Value, error) {
	db, err := accounts.Read(m.root)
	if err != nil {
		return nil, err
	}
	list := value.NewList()
	for _, u := range db.Users {
		info, err := describe(ctx, db, &u)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, info)
	}
	return list, nil
}

func (m machine) listUsers(context.Context, *state.Env, *struct{}) (value.Value, error) {
	db, err := accounts.Read(m.root)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, u := range db.Users {
		names = append(names, u.Name)
	}
	return value.Strings(accounts.Set(names)), nil
}
