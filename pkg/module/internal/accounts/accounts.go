// Package accounts reads the machine's local users and groups.
package accounts

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
)

// User is a line of /etc/passwd.
type User struct{ Name, UID, GID, Comment, Home, Shell string }

// Group is a line of /etc/group.
type Group struct {
	Name, GID string
	Members   []string
}

// Database is the local accounts.
type Database struct {
	Users  []User
	Groups []Group
}

// Read reads the files under root.
func Read(root fs.FS) (*Database, error) {
	users, err := records(root, "etc/passwd", 7)
	if err != nil {
		return nil, err
	}
	groups, err := records(root, "etc/group", 4)
	if err != nil {
		return nil, err
	}
	db := &Database{}
	for _, f := range users {
		db.Users = append(db.Users, userOf(f))
	}
	for _, f := range groups {
		db.Groups = append(db.Groups, groupOf(f))
	}
	return db, nil
}

func userOf(f []string) User { return User{f[0], f[2], f[3], f[4], f[5], f[6]} }

func groupOf(f []string) Group {
	return Group{f[0], f[2], strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })}
}

// records skips lines of another shape, as the C library does.
func records(root fs.FS, path string, width int) ([][]string, error) {
	text, err := fs.ReadFile(root, path)
	var all [][]string
	for _, line := range conffile.Lines(string(text)) {
		if fields := strings.Split(line, ":"); len(fields) == width {
			all = append(all, fields)
		}
	}
	return all, err
}

// User gives the named user, or nil.
func (db *Database) User(name string) *User {
	if i := slices.IndexFunc(db.Users, func(u User) bool { return u.Name == name }); i >= 0 {
		return &db.Users[i]
	}
	return nil
}

// Group gives the group with that name or number, or nil.
func (db *Database) Group(nameOrID string) *Group {
	if i := slices.IndexFunc(db.Groups, func(g Group) bool { return g.Name == nameOrID || g.GID == nameOrID }); i >= 0 {
		return &db.Groups[i]
	}
	return nil
}

// GroupsOf names the groups that list the user as a member.
func (db *Database) GroupsOf(user string) []string {
	var names []string
	for _, g := range db.Groups {
		if slices.Contains(g.Members, user) {
			names = append(names, g.Name)
		}
	}
	return Set(names)
}

// Set gives the names of all the lists, sorted, each once.
func Set(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

var accountName = regexp.MustCompile(`^\w[\w.@-]*\$?$`)

// CheckNames refuses what is not a user's or group's name.
func CheckNames(names ...string) error {
	for _, name := range names {
		if !accountName.MatchString(name) || len(name) > 32 || strings.Trim(name, "0123456789") == "" {
			return fmt.Errorf("%q is not the name of a user or group", name)
		}
	}
	return nil
}
