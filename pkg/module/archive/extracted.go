// Package archive holds archive.extracted.
package archive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module returns the archive state.
func Module() state.Module {
	return state.Module{States: []state.Definition{
		state.Define("archive.extracted", "Unpack a zip or tar (plain, gzip, bzip2, xz, zstd) archive, unless all its paths exist.", extracted),
	}}
}

func extracted(ctx context.Context, env *state.Env, a *extractedArgs) (*state.Plan, error) {
	if err := hostfile.Absolute(a.Name); err != nil {
		return nil, err
	}
	if _, err := os.Stat(a.IfMissing); err == nil {
		return state.Unchanged("Path %s exists", a.IfMissing), nil
	}
	owner, err := hostfile.Resolve(nil, a.User, a.Group)
	if err != nil {
		return nil, err
	}
	read := a.Read
	if a.KeepSource {
		read = a.ReadKept
	}
	content, err := read(ctx, env)
	if err != nil {
		return nil, err
	}
	packed := archive{data: content.Data, format: a.Format, strip: a.strip}
	members, err := packed.list(ctx)
	if err == nil && a.EnforceToplevel && a.strip == 0 && !hasOneTop(members) {
		err = errors.New("it does not have a single top-level directory; set enforce_toplevel to false to unpack it anyway")
	}
	if err != nil {
		return nil, fmt.Errorf("archive %s: %w", content.Name, err)
	}
	found, err := surveyFolder(a.Name, members, owner, a.Force || a.Clean || a.CleanParent)
	if err != nil {
		return nil, err
	} else if found.link != "" && (a.Clean || a.CleanParent) {
		return nil, fmt.Errorf("in %s, %s is a link, and cleaning would remove what it leads to; remove the link, or do not clean", a.Name, found.link)
	}
	note := a.note(env, content)
	if len(found.absent) == 0 && !a.Overwrite && note.isCurrent() {
		return a.planOwners(found, owner)
	}
	return &state.Plan{
		Comment: content.Name + " extracted to " + a.Name,
		Changes: value.DictOf("extracted_files", names(members, int(a.listed()))),
		Apply: func(ctx context.Context) error {
			err := packed.unpack(ctx, a.Name, members, found, owner)
			if err == nil && (a.Clean || a.CleanParent) {
				err = removeStrays(a.Name, members, a.CleanParent)
			}
			if err != nil {
				return err
			}
			plan, err := a.planOwners(found, owner)
			if err == nil && plan.Apply != nil {
				err = plan.Apply(ctx)
			}
			return errors.Join(err, note.store())
		},
	}, nil
}

func (a *extractedArgs) planOwners(found survey, owner hostfile.Attributes) (*state.Plan, error) {
	if a.OwnAll != "" {
		if err := found.addMisowned(a.Name, a.ownAll(), owner); err != nil {
			return nil, fmt.Errorf("enforce_ownership_on: %w", err)
		}
	}
	if len(found.misowned) == 0 {
		return state.Unchanged("All files in the archive are already present"), nil
	}
	return &state.Plan{
		Comment: "Owners in " + a.Name + " updated",
		Changes: value.DictOf("updated ownership", true),
		Apply:   func(context.Context) error { return reown(a.Name, found.misowned, owner) },
	}, nil
}

// note is a file that holds the digest of what was last unpacked. The zero note is always current.
type note struct{ path, digest string }

func (a *extractedArgs) note(env *state.Env, content source.Content) note {
	if !a.HashUpdate {
		return note{}
	}
	return note{filepath.Join(env.DataDir, "unpacked", digest.Of([]byte(filepath.Clean(a.Name)+"\x00"+content.URL))), digest.Of(content.Data)}
}

func (n note) isCurrent() bool {
	stored, _ := os.ReadFile(n.path)
	return string(stored) == n.digest
}

func (n note) store() error {
	if n.path == "" {
		return nil
	}
	return hostfile.Write(hostfile.File{Path: n.path, Content: []byte(n.digest), MakeDirs: true})
}

func hasOneTop(members []member) bool {
	first := ""
	for _, m := range members {
		top, _, nested := strings.Cut(m.name, "/")
		if (!nested && !m.mode.IsDir()) || (first != "" && top != first) {
			return false
		}
		first = top
	}
	return true
}

func names(members []member, maxListed int) *value.List {
	list := value.NewList()
	for _, m := range members[:min(len(members), maxListed)] {
		list.Items = append(list.Items, strings.ToValidUTF8(m.name, "\ufffd"))
	}
	if len(members) > maxListed {
		list.Items = append(list.Items, fmt.Sprintf("and %d more", len(members)-maxListed))
	}
	return list
}
