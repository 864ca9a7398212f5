package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/module/pkg/internal/repofile"
	"github.com/hakube/hakube/pkg/state"
)

var (
	repoFolders = map[manager.Kind]string{manager.Dnf: "/etc/yum.repos.d", manager.Zypper: "/etc/zypp/repos.d"}
	repoID      = regexp.MustCompile(`^\w[\w.:+-]*$`)
	// A repository has one of these.
	locations = []string{"baseurl", "mirrorlist", "metalink"}
)

type option struct{ key, text string }

// options lists what the section must say; "" is for an option that it must not have.
func (a *repoArgs) options(kind manager.Kind, have *repofile.Section) (all []option) {
	all = []option{{"name", cmp.Or(a.HumanName.text, have.Get("name"), a.Name)}}
	// A repository that does not say is enabled.
	if have.Get("enabled") != "" || have.Get("name") == "" || !a.enabled() {
		all = append(all, option{"enabled", flagText(a.enabled())})
	}
	if a.GPGCheck != nil {
		all = append(all, option{"gpgcheck", flagText(*a.GPGCheck)})
	}
	if refresh := a.refresh(); kind == manager.Zypper && refresh != nil && !a.AutoRefresh.given {
		all = append(all, option{"autorefresh", flagText(*refresh)})
	}
	given := reflect.ValueOf(a.rpmRepoArgs)
	for i := range given.NumField() {
		if s, ok := given.Field(i).Interface().(setting); ok && s.given {
			tag := given.Type().Field(i).Tag
			all = append(all, option{cmp.Or(tag.Get("option"), tag.Get("arg")), s.text})
		}
	}
	if slices.ContainsFunc(all, func(o option) bool { return slices.Contains(locations, o.key) && o.text != "" }) {
		for _, key := range locations {
			if !slices.ContainsFunc(all, func(o option) bool { return o.key == key }) {
				all = append(all, option{key, ""})
			}
		}
	}
	return all
}

func sameOption(a, b string) bool {
	plain := func(text string) string {
		text = strings.Join(strings.Fields(text), " ")
		return cmp.Or(map[string]string{"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}[strings.ToLower(text)], text)
	}
	return plain(a) == plain(b)
}

// repoFile gives the file that has the repository, or else the one that is to.
func (c *repoChange) repoFile(kind manager.Kind, args *repoArgs) (path string, file *repofile.File, err error) {
	if !repoID.MatchString(args.Name) {
		return "", nil, fmt.Errorf("name: with %s it is the repository's id, of letters, digits and the characters _.:+-", kind)
	}
	if args.File != "" && filepath.Ext(args.File) != ".repo" {
		return "", nil, fmt.Errorf("file must end in .repo, or %s would not read it", kind)
	}
	for _, candidate := range c.find(cmp.Or(args.File, repoFolders[kind]+"/"+args.Name+".repo"), repoFolders[kind]+"/*.repo") {
		content, err := c.read(candidate)
		if err != nil {
			return "", nil, err
		}
		if parsed := repofile.Parse(string(content)); parsed.Find(args.Name) != nil {
			return candidate, parsed, nil
		} else if file == nil {
			path, file = candidate, parsed
		}
	}
	return path, file, nil
}

func rpmKeyring(id string) string { return "/etc/pki/rpm-gpg/hakube-" + id + ".asc" }

func (c *repoChange) keepSection(ctx context.Context, env *state.Env, m *manager.Manager, args *repoArgs) error {
	path, file, err := c.repoFile(m.Kind, args)
	if err != nil {
		return err
	}
	if args.CleanFile && path == filepath.Clean(args.File) && file.KeepOnly(args.Name) {
		c.changes.Set("clean_file", path)
	}
	section := file.Find(args.Name)
	isNew := section == nil
	if isNew {
		section = file.Add(args.Name)
	}
	own := *args
	if args.hasKey() {
		own.GPGKey = setting{strings.TrimSpace(args.GPGKey.text + "\nfile://" + rpmKeyring(args.Name)), true}
	}
	c.setOptions(section, own.options(m.Kind, section), args.commentLines())
	if !slices.ContainsFunc(locations, func(key string) bool { return section.Get(key) != "" }) {
		return errors.New("the repository needs baseurl, mirrorlist or metalink")
	}
	if isNew {
		c.changes = state.Dict("repo", args.Name)
	}
	private := args.Password.text != "" || args.ProxyPassword.text != "" || urlPassword.MatchString(args.BaseURL.text)
	changed, err := c.write(path, []byte(file.String()), private)
	if err == nil && args.hasKey() {
		err = c.keepKey(ctx, env, &args.keyArgs, rpmKeyring(args.Name), changed)
	}
	c.verify = func(ctx context.Context) error { return args.try(ctx, m) }
	return err
}

func (c *repoChange) setOptions(section *repofile.Section, options []option, comments []string) {
	for _, o := range options {
		old := section.Get(o.key)
		if sameOption(old, o.text) {
			continue
		}
		if section.Set(o.key, o.text); strings.HasSuffix(o.key, "password") {
			c.changes.Set(o.key, "changed")
		} else {
			c.changes.Set(o.key, change(old, o.text))
		}
	}
	for _, line := range comments {
		if section.Comment(line) {
			c.changes.Set("comments", "added")
		}
	}
}

func (a *repoArgs) try(ctx context.Context, m *manager.Manager) error {
	// dnf takes the key from gpgkey when it needs it. zypper would ask first.
	if m.Kind == manager.Zypper && a.hasKey() {
		if _, err := tool.Run(ctx, "rpm", "--import", rpmKeyring(a.Name)); err != nil {
			return err
		}
	}
	if refresh := a.refresh(); a.enabled() && (a.AutoImport || m.Kind == manager.Dnf && refresh != nil && *refresh) {
		return m.RefreshOne(ctx, a.Name, a.AutoImport)
	}
	return nil
}

func (c *repoChange) dropSection(kind manager.Kind, args *repoArgs) error {
	path, file, err := c.repoFile(kind, args)
	if err != nil || file.Find(args.Name) == nil {
		return err
	}
	if len(args.KeyIDs) > 0 {
		return fmt.Errorf("keyid cannot be removed with %s; use rpm --erase gpg-pubkey-ID", kind)
	}
	var content []byte
	if file.Remove(args.Name) {
		content = []byte(file.String())
	}
	c.changes.Set("repo", args.Name)
	if _, err := c.write(path, content, false); err != nil {
		return err
	}
	_, err = c.write(rpmKeyring(args.Name), nil, false)
	return err
}
