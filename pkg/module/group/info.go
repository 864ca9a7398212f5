package group

import (
	"context"

	"github.com/hakube/hakube/pkg/module/internal/accounts"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

func describe(g accounts.Group) *value.Dict {
	return state.Dict("name", g.Name, "passwd", "x", "gid", accounts.Number(g.GID), "members", value.Strings(g.Members))
}

type infoArgs struct {
	Name string `arg:"name,required" doc:"The group."`
}

func (m machine) info(ctx context.Context, _ *state.Env, args *infoArgs) (value.Value, error) {
	db, err := accounts.Read(m.root)
	if err != nil {
		return nil, err
	}
	group, err := db.FindGroup(ctx, args.Name)
	if group == nil {
		return value.NewDict(), err
	}
	return describe(*group), nil
}

func (m machine) all(context.Context, *state.Env, *struct{}) (value.Value, error) {
	db, err := accounts.Read(m.root)
	if err != nil {
		return nil, err
	}
	list := value.NewList()
	for _, group := range db.Groups {
		list.Items = append(list.Items, describe(group))
	}
	return list, nil
}
