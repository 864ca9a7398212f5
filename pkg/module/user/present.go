package user

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/accounts"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type presentArgs struct {
	Name           string    `arg:"name,required" doc:"The user."`
	UID            *uint32   `arg:"uid" doc:"The user's number."`
	GID            string    `arg:"gid" doc:"The primary group, by name or number."`
	UserGroup      *bool     `arg:"usergroup" doc:"Whether a new user without gid gets a group of the same name."`
	Groups         *[]string `arg:"groups" doc:"Further groups, which must exist."`
	OptionalGroups []string  `arg:"optional_groups" doc:"Further groups, if they exist."`
	RemoveGroups   bool      `arg:"remove_groups" default:"true" doc:"If any groups are given, leave those not listed."`
	Home           string    `arg:"home" doc:"The home folder. An old one stays where it is."`
	CreateHome     bool      `arg:"createhome" default:"true" doc:"Make the home folder."`
	Shell          string    `arg:"shell" doc:"The login shell."`
	FullName       *string   `arg:"fullname" doc:"The full name."`
	RoomNumber     *string   `arg:"roomnumber" doc:"The room."`
	WorkPhone      *string   `arg:"workphone" doc:"The telephone at work."`
	HomePhone      *string   `arg:"homephone" doc:"The telephone at home."`
	Other          *string   `arg:"other" doc:"The rest of the comment."`
	System         bool      `arg:"system" doc:"Take a new user's number from the system range."`
	Unique         bool      `arg:"unique" default:"true" doc:"false lets the user share a uid."`
	NoLogInit      bool      `arg:"nologinit" doc:"Keep a new user out of lastlog and faillog."`
	AllowUIDChange bool      `arg:"allow_uid_change" doc:"Let an existing user's uid change."`
	AllowGIDChange bool      `arg:"allow_gid_change" doc:"Let an existing user's primary group change."`
	passwordArgs
}

// comment is in the order of commentFields.
func (a *presentArgs) comment() []*string {
	return []*string{a.FullName, a.RoomNumber, a.WorkPhone, a.HomePhone, a.Other}
}

// Validate keeps each value within its field of the account files.
func (a *presentArgs) Validate() error {
	problems := []error{accounts.CheckNames(a.Name), a.check()}
	for _, field := range [][2]string{{"home", a.Home}, {"shell", a.Shell}} {
		if field[1] != "" && (!path.IsAbs(field[1]) || strings.ContainsAny(field[1], ":\r\n")) {
			problems = append(problems, fmt.Errorf("%s must be an absolute path with no colon or line break", field[0]))
		}
	}
	for i, part := range a.comment() {
		if part != nil && (strings.ContainsAny(*part, ":\r\n") || part != a.Other && strings.Contains(*part, ",")) {
			problems = append(problems, fmt.Errorf("%s must hold no colon, comma or line break", commentFields[i]))
		}
	}
	return errors.Join(problems...)
}

// difference is what must be done to a user.
type difference struct {
	isNew bool
	// options are for useradd or usermod, which share them. The later commands follow.
	options []string
	later   []tool.Command
	changes *value.Dict
}

func (d *difference) set(key string, v value.Value, option, text string) {
	d.options = append(d.options, option, text)
	d.changes.Set(key, v)
}

func (m machine) present(_ context.Context, _ *state.Env, args *presentArgs) (*state.Plan, error) {
	db, err := accounts.Read(m.root)
	if err != nil {
		return nil, err
	}
	have := db.User(args.Name)
	d := &difference{isNew: have == nil, changes: value.NewDict()}
	if d.isNew {
		have = &accounts.User{}
		d.changes.Set("name", args.Name)
	}
	if err := args.compareAccount(db, have, d); err != nil {
		return nil, err
	}
	if err := args.compare(m.root, args.Name, d); err != nil {
		return nil, err
	}
	plan := &state.Plan{Comment: "update user " + args.Name, Changes: d.changes}
	first, home := tool.Command{Program: "usermod", Args: d.options}, m.missingHome(args, have)
	switch {
	case d.isNew:
		plan.Comment = "add user " + args.Name
		first = tool.Command{Program: "useradd", Args: append(d.options, args.creation(db)...)}
	case home != "":
		d.changes.Set("home", home)
	case d.changes.Len() == 0:
		return state.Unchanged("user %s is already right", args.Name), nil
	}
	if len(first.Args) > 0 {
		first.Args = append(first.Args, args.Name)
		d.later = slices.Insert(d.later, 0, first)
	}
	plan.Apply = func(ctx context.Context) error { return m.apply(ctx, args.Name, home, d) }
	return plan, nil
}

// apply makes home unless that is "". For a new user it reports the whole account.
func (m machine) apply(ctx context.Context, name, home string, d *difference) error {
	if home != "" {
		if err := hostfile.MakeDirs(path.Dir(home), hostfile.Attributes{}); err != nil {
			return err
		}
	}
	for _, command := range d.later {
		if _, err := command.Run(ctx); err != nil {
			return err
		}
	}
	if home != "" {
		if err := m.makeHome(name); err != nil {
			return err
		}
	}
	if !d.isNew {
		return nil
	}
	info, err := m.info(ctx, nil, &nameArgs{name})
	if err == nil {
		value.Merge(d.changes, info.(*value.Dict))
	}
	return err
}

// creation gives the options that only useradd takes.
func (a *presentArgs) creation(db *accounts.Database) []string {
	options := []string{"--no-create-home"}
	if a.CreateHome && a.Home != noHome {
		options[0] = "--create-home"
	}
	if a.System {
		options = append(options, "--system")
	}
	if a.NoLogInit {
		options = append(options, "--no-log-init")
	}
	switch {
	case a.GID != "":
	case a.UserGroup != nil && !*a.UserGroup:
		options = append(options, "--no-user-group")
	case db.Group(a.Name) != nil:
		options = append(options, "--gid", a.Name)
	case a.UserGroup != nil:
		options = append(options, "--user-group")
	}
	return options
}
