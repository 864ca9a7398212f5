package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/module/pkg/internal/aptsource"
	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/state"
)

const mainList = "/etc/apt/sources.list"

type aptRepoArgs struct {
	Dist          string   `arg:"dist" for:"apt" doc:"With apt, the suite in place of the line's."`
	Comps         []string `arg:"comps" for:"apt" doc:"With apt, the components in place of the line's."`
	Architectures []string `arg:"architectures" for:"apt" doc:"With apt, the option arch."`
	SignedBy      string   `arg:"signedby" for:"apt" doc:"With apt, the option signed-by. The key is written there, or else to /etc/apt/trusted.gpg.d."`
	AptKey        *bool    `arg:"aptkey" for:"apt" doc:"false refuses a key without signed-by, which apt would trust for every source."`
	PPA           string   `arg:"ppa" for:"apt" doc:"A Launchpad archive as OWNER/NAME; only for pkgrepo.absent."`
}

var ppaName = regexp.MustCompile(`^(ppa:)?[\w.+-]+/[\w.+-]+$`)

func commaList(items []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(items, " "), ",", " "))
}

func (a *repoArgs) entry() (*aptsource.Entry, error) {
	e, err := aptsource.ParseLine(a.Name)
	if err != nil {
		return nil, fmt.Errorf("name: %w", err)
	}
	e.Suite, e.Disabled = cmp.Or(a.Dist, e.Suite), e.Disabled || !a.enabled()
	e.Title, e.Comment = strings.ReplaceAll(a.HumanName.text, "\n", " "), cmp.Or(strings.Trim(strings.Join(a.commentLines(), " "), "# "), e.Comment)
	if len(a.Comps) > 0 {
		e.Components = commaList(a.Comps)
	}
	if len(a.Architectures) > 0 {
		e.Options["arch"] = strings.Join(commaList(a.Architectures), ",")
	}
	if a.SignedBy != "" {
		e.Options["signed-by"] = a.SignedBy
	}
	if err := e.Check(); err != nil {
		return nil, fmt.Errorf("name: %w", err)
	}
	return &e, nil
}

// ownKeyring is where the key of an entry without signed-by goes.
func ownKeyring(e *aptsource.Entry) string {
	sum := digest.Of([]byte(e.Archive() + " " + e.Suite))
	return "/etc/apt/trusted.gpg.d/hakube-" + sum[len(sum)-12:] + ".gpg"
}

func (a *repoArgs) keyring(e *aptsource.Entry) (string, error) {
	switch path := e.Options["signed-by"]; {
	case path == "" && a.AptKey != nil && !*a.AptKey:
		return "", errors.New("with aptkey false, a key needs signed-by in the line")
	case path == "":
		return ownKeyring(e), nil
	case !filepath.IsAbs(path) || strings.Contains(path, ","):
		return "", errors.New("signed-by must be one absolute path, for the key to be written there")
	default:
		return path, nil
	}
}

func (c *repoChange) keepSource(ctx context.Context, env *state.Env, m *manager.Manager, args *repoArgs) error {
	switch {
	case args.GPGCheck != nil && !*args.GPGCheck:
		return errors.New("gpgcheck cannot be false with apt; write [trusted=yes] in the line")
	case args.File != "" && !slices.Contains([]string{".list", ".sources"}, filepath.Ext(args.File)):
		return errors.New("file must end in .list or .sources, or apt would not read it")
	}
	wanted, err := args.entry()
	if err != nil {
		return err
	}
	lists, err := c.sourceLists(cmp.Or(args.File, mainList))
	if err != nil {
		return err
	}
	old := lists.keep(wanted, args.CleanFile)
	changed, err := c.writeLists(lists, urlPassword.MatchString(wanted.URI))
	if err != nil {
		return err
	}
	if changed && old == nil {
		c.changes.Set("repo", strings.TrimSpace(args.Name))
	} else if changed {
		c.changes.Set("line", change(old.Line(), wanted.Line()))
	}
	if refresh := args.refresh(); !wanted.Disabled && (refresh == nil || *refresh) {
		c.verify = func(ctx context.Context) error { return m.RefreshOne(ctx, wanted.Line(), false) }
	}
	if !args.hasKey() {
		return nil
	}
	keyring, err := args.keyring(wanted)
	if err != nil {
		return err
	}
	return c.keepKey(ctx, env, &args.keyArgs, keyring, changed)
}

func (c *repoChange) dropSource(args *repoArgs) error {
	lists, err := c.sourceLists(cmp.Or(args.File, mainList))
	if err != nil {
		return err
	}
	var dropped []*aptsource.Entry
	if ppa, named := strings.CutPrefix(cmp.Or(args.PPA, args.Name), "ppa:"); named || args.PPA != "" {
		archive := regexp.MustCompile(`^https?://ppa\.launchpad(content)?\.net/` + regexp.QuoteMeta(ppa) + `/ubuntu$`)
		dropped = lists.drop(func(e *aptsource.Entry) bool { return archive.MatchString(e.Archive()) }, nil)
	} else {
		unwanted, err := args.entry()
		if err != nil {
			return err
		}
		dropped = lists.drop(func(e *aptsource.Entry) bool { return e.Overlaps(*unwanted) }, unwanted.Components)
	}
	if len(dropped) == 0 {
		return nil
	}
	c.changes.Set("repo", strings.TrimSpace(cmp.Or(args.PPA, args.Name)))
	if _, err := c.writeLists(lists, false); err != nil {
		return err
	}
	if err := c.dropKeys(args.ids()); err != nil {
		return err
	}
	for _, e := range dropped {
		path := ownKeyring(e)
		used := lists.has(func(other *aptsource.Entry) bool { return ownKeyring(other) == path })
		if !used && !c.touches(path) {
			if _, err := c.write(path, nil, false); err != nil {
				return err
			}
		}
	}
	return nil
}
