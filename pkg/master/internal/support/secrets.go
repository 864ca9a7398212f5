package support

import (
	"crypto/sha256"
	"slices"

	"github.com/hakube/hakube/pkg/internal/secret"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// earlierPillars is how many of those of stored runs are searched, since a log may hold a secret that has since been replaced.
const earlierPillars = 32

// pillars holds each that differs once.
type pillars map[[sha256.Size]byte]*value.Dict

func (p pillars) add(rendered *value.Dict, err error) error {
	if err != nil {
		return err
	}
	text, err := value.ToJSON(value.NewList(rendered, value.Strings(secret.Decrypted(rendered))))
	if err == nil {
		p[sha256.Sum256(text)] = rendered
	}
	return err
}

// addShared takes the pillar with which orchestrations render.
func (p pillars) addShared(v *view.View) error {
	files, err := v.Files()
	if err != nil {
		return err
	}
	renderer, err := files.Renderer()
	if err != nil {
		return err
	}
	return p.add(renderer.Pillar, nil)
}

// findSecrets searches the pillar of every minion, since one's secret may be in another's log. unknown
// tells, by id, why the present secrets of a minion are not known; the empty id is the master.
func (g Gatherer) findSecrets(ids []string) (_ mask, unknown map[string]error, _ error) {
	found, present := pillars{}, []*view.View{g.Library.Now()}
	if err := found.add(value.DictOf("secrets", value.Strings(g.OwnSecrets)), nil); err != nil {
		return mask{}, nil, err
	}
	if g.Library.Applied() != nil {
		present = append(present, g.Library.LastApplied())
	}
	unknown = map[string]error{}
	for _, v := range present {
		if err := found.addShared(v); err != nil {
			unknown[""] = err
		}
		for _, member := range v.Members {
			if err := found.add(v.Pillar(member.ID)); err != nil {
				unknown[member.ID] = err
			}
		}
	}
	earlier, err := g.earlierViews()
	for _, v := range earlier {
		// What does not render for a minion was not given to it.
		_ = found.addShared(v)
		for _, id := range ids {
			_ = found.add(v.Pillar(id))
		}
	}
	all := make([]*value.Dict, 0, len(found))
	for _, rendered := range found {
		all = append(all, rendered)
	}
	return mask{pillar.NewRedactor(all...)}, unknown, err
}

// earlierViews have the files of the newest runs that differ in pillar, with their --pillar.
func (g Gatherer) earlierViews() (views []*view.View, _ error) {
	inputs, err := store.List[hakubev1.RunInput](g.Store, store.Inputs, "")
	seen := map[[3]string]bool{}
	for _, input := range slices.Backward(inputs) {
		key := [3]string{input.GetPillarTreeDigest(), input.GetPillarOverride(), input.GetOwnOverride()}
		if seen[key] || len(views) == earlierPillars {
			continue
		}
		input.SpentKeys = nil
		files, err := g.Library.Load(input)
		if err != nil { // it has just been pruned
			continue
		}
		v, err := g.Library.With(files, nil)
		if err != nil {
			return nil, err
		}
		seen[key], views = true, append(views, v)
	}
	return views, err
}
