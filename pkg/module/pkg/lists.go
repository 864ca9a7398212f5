package pkg

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
	"github.com/hakube/hakube/pkg/value"
)

// repos names repositories or releases, with commas between several.
type repos string

var reposSyntax = regexp.MustCompile(`^([\w*][\w.+:/=*,@-]*)?$`)

// UnmarshalValue reads text, or a list of it.
func (r *repos) UnmarshalValue(v value.Value, at value.Origin) error {
	text, ok := joined(v, at, ",")
	if text = strings.ReplaceAll(text, ", ", ","); !ok || !reposSyntax.MatchString(text) {
		return errors.New("must name a repository or release")
	}
	*r = repos(text)
	return nil
}

// joined gives a scalar as typed, or a list's items with a separator.
func joined(v value.Value, at value.Origin, separator string) (string, bool) {
	list, ok := v.(*value.List)
	if !ok {
		return value.AsTyped(v, at)
	}
	items := make([]string, list.Len())
	for i, item := range list.Items {
		if items[i], ok = value.AsTyped(item, list.Origin(i)); !ok {
			return "", false
		}
	}
	return strings.Join(items, separator), true
}

// listArgs say which package lists count, and how fresh they must be.
type listArgs struct {
	Refresh         *bool         `arg:"refresh" doc:"Fetch the package lists before they are used. If unset: once in a run, and again when a source has changed."`
	CacheValidTime  time.Duration `arg:"cache_valid_time" doc:"Do not fetch lists that are younger than this, and than the sources."`
	FromRepo        repos         `arg:"fromrepo" doc:"The repository to take packages from; with apt, the release."`
	EnableRepo      repos         `arg:"enablerepo" for:"dnf" doc:"With dnf, also use these repositories."`
	DisableRepo     repos         `arg:"disablerepo" for:"dnf" doc:"With dnf, do not use these repositories."`
	DisableExcludes repos         `arg:"disableexcludes" for:"dnf" doc:"With dnf, lift the excludes of main, a repository, or all."`
}

func (a *listArgs) options() manager.Options {
	return manager.Options{
		FromRepo: string(a.FromRepo), EnableRepos: string(a.EnableRepo), DisableRepos: string(a.DisableRepo),
		DisableExcludes: string(a.DisableExcludes),
	}
}

func (a *listArgs) freshen(ctx context.Context, s *session) error {
	if a.Refresh != nil && !*a.Refresh {
		return nil
	}
	return s.Freshen(ctx, a.Refresh != nil, a.CacheValidTime, a.options())
}

// transferArgs are taken by all that installs.
type transferArgs struct {
	listArgs
	SkipVerify bool `arg:"skip_verify" doc:"Install packages whose signature cannot be checked."`
	Recommends bool `arg:"install_recommends" default:"true" doc:"Also install what the packages recommend."`
}

func (a *transferArgs) options() manager.Options {
	o := a.listArgs.options()
	o.SkipVerify, o.NoRecommends = a.SkipVerify, !a.Recommends
	return o
}

// newer gives, for each name that is on offer, the version that the manager would move to, or "" if it would not.
func (s *session) newer(ctx context.Context, names []string, o manager.Options) (map[string]string, error) {
	offers, err := s.Offers(ctx, names, o)
	if err != nil {
		return nil, err
	}
	var upgrades map[string]string
	found := map[string]string{}
	for name, offer := range offers {
		best, installed := offer.Candidate, s.have.Versions(name)
		if s.Kind != manager.Apt {
			best = version.Rule{Scheme: s.have.Scheme}.Newest(version.Constraint{}, offer.Versions)
		}
		switch {
		case len(installed) == 0:
		case best == "" || s.have.Scheme.Compare(best, installed[len(installed)-1]) <= 0:
			best = ""
		case s.Kind != manager.Apt && !s.have.Held[name]:
			// Only an upgrade shows what the priorities of repositories and vendors allow.
			if upgrades == nil {
				if upgrades, err = s.Upgrades(ctx, o); err != nil {
					return nil, err
				}
			}
			best = upgrades[name]
		}
		found[name] = best
	}
	return found, nil
}
