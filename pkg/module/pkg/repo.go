package pkg

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type repoArgs struct {
	Name      string   `arg:"name,required" doc:"With apt, a line of sources.list. Otherwise the repository's id."`
	HumanName setting  `arg:"humanname" doc:"Its title. With apt it is written once, and never compared."`
	File      string   `arg:"file" doc:"Where to add it if no file has it; by default /etc/apt/sources.list or ID.repo. A name that ends in .sources is in deb822 style."`
	CleanFile bool     `arg:"clean_file" doc:"file holds nothing else."`
	Enabled   *bool    `arg:"enabled" doc:"Whether it is used; true by default."`
	Disabled  *bool    `arg:"disabled" doc:"The opposite of enabled."`
	Comments  []string `arg:"comments" doc:"Comments to keep with it."`
	Refresh   *bool    `arg:"refresh" doc:"Fetch its lists after a change, and undo that if they are refused; by default only with apt. With zypper, the same as autorefresh."`
	RefreshDB *bool    `arg:"refresh_db" doc:"An older name for refresh."`
	GPGCheck  *bool    `arg:"gpgcheck" doc:"Check signatures. apt always does, unless the line says trusted=yes."`
	keyArgs
	aptRepoArgs
	rpmRepoArgs
	providerArgs
}

// Validate checks what is the same for every manager.
func (a *repoArgs) Validate() error {
	switch {
	case a.Enabled != nil && a.Disabled != nil:
		return errors.New("give only one of enabled and disabled")
	case a.File != "" && !filepath.IsAbs(a.File):
		return errors.New("file must be an absolute path")
	case a.CleanFile && a.File == "":
		return errors.New("clean_file needs file")
	case strings.ContainsFunc(strings.Join(a.commentLines(), ""), unicode.IsControl):
		return errors.New("comments must hold no control characters")
	case a.PPA != "" && !ppaName.MatchString(a.PPA):
		return errors.New("ppa must be OWNER/NAME")
	}
	return a.check()
}

func (a *repoArgs) commentLines() []string {
	return strings.FieldsFunc(strings.Join(a.Comments, "\n"), func(r rune) bool { return r == '\n' })
}

func (a *repoArgs) enabled() bool {
	return (a.Enabled == nil || *a.Enabled) && (a.Disabled == nil || !*a.Disabled)
}

// refresh is nil if neither spelling is given.
func (a *repoArgs) refresh() *bool {
	if a.RefreshDB != nil {
		return a.RefreshDB
	}
	return a.Refresh
}

// setting is the value of an option: text, a boolean as 1 or 0, or a list with a line for each item.
type setting struct {
	text  string
	given bool
}

// UnmarshalValue keeps the value from becoming another option or repository.
func (s *setting) UnmarshalValue(v value.Value, at value.Origin) error {
	text, ok := joined(v, at, "\n")
	if flag, isBool := v.(bool); isBool {
		text = flagText(flag)
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			ok = ok && !strings.ContainsFunc(line, unicode.IsControl) && (len(lines) == 0 || !strings.ContainsAny(line[:1], "[#;"))
			lines = append(lines, line)
		}
	}
	if !ok {
		return errors.New("must be plain text, or a list of it")
	}
	*s = setting{strings.Join(lines, "\n"), true}
	return nil
}

func flagText(flag bool) string {
	if flag {
		return "1"
	}
	return "0"
}

var urlPassword = regexp.MustCompile(`://[^/\s:@]*:[^/\s]*@`)

type managedArgs struct{ repoArgs }

// Validate also refuses a Launchpad archive.
func (a *managedArgs) Validate() error {
	if a.PPA != "" || strings.HasPrefix(a.Name, "ppa:") {
		return errors.New("ppa is not supported; give the archive's deb line as name, with keyid and keyserver")
	}
	return a.repoArgs.Validate()
}

// Supported refuses another manager's arguments.
func (a *managedArgs) Supported(env *state.Env) error { return supported(env, a) }

func (root machine) repoManaged(ctx context.Context, env *state.Env, managed *managedArgs) (*state.Plan, error) {
	args := &managed.repoArgs
	m, err := root.manager(env, args)
	if err != nil {
		return nil, err
	}
	c := &repoChange{root: root, changes: value.NewDict()}
	if m.Kind == manager.Apt {
		err = c.keepSource(ctx, env, m, args)
	} else {
		err = c.keepSection(ctx, env, m, args)
	}
	if err != nil {
		return nil, err
	}
	return c.plan("configure the repository", "the repository is already configured"), nil
}

// repoAbsent takes any manager's arguments, since formulas give the same ones to both states.
func (root machine) repoAbsent(_ context.Context, env *state.Env, args *repoArgs) (*state.Plan, error) {
	kind, err := args.choose(env, string(root))
	if err != nil {
		return nil, err
	}
	c := &repoChange{root: root, changes: value.NewDict()}
	if kind == manager.Apt {
		err = c.dropSource(args)
	} else {
		err = c.dropSection(kind, args)
	}
	if err != nil {
		return nil, err
	}
	return c.plan("remove the repository", "the repository is already absent"), nil
}
