package file

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

type recurseArgs struct {
	Name   string         `arg:"name,required" doc:"The directory to fill; it is made with its parents."`
	Source source.Sources `arg:"source,required" doc:"A salt:// folder; of a list, the first that exists."`
	owner
	DirMode  *schema.Mode `arg:"dir_mode" doc:"The mode of the directories."`
	FileMode modeOrKeep   `arg:"file_mode" doc:"The mode of the files, or keep for the sources'."`
	source.Template
	Clean         bool         `arg:"clean" doc:"Remove what neither the source nor a required file state has."`
	Include       []pattern    `arg:"include_pat" doc:"Copy only these: globs, or regular expressions after E@."`
	Exclude       []pattern    `arg:"exclude_pat" doc:"Neither copy nor clean these."`
	Replace       bool         `arg:"replace" default:"true" doc:"false keeps the content of files that exist."`
	ShowChanges   bool         `arg:"show_changes" default:"true" doc:"false withholds the diffs."`
	Backup        backupPlace  `arg:"backup" doc:"minion keeps replaced content under file_backup in the minion's folder."`
	IncludeEmpty  bool         `arg:"include_empty" doc:"Make empty folders too."`
	MaxDepth      *uint        `arg:"maxdepth" doc:"How many levels of folders to enter; 0 is only the top."`
	KeepSymlinks  bool         `arg:"keep_symlinks" doc:"Copy links as links. Only with --local: a master sends what they point to."`
	ForceSymlinks bool         `arg:"force_symlinks" doc:"Remove what is in the way of such a link."`
	SymMode       *schema.Mode `arg:"sym_mode" doc:"Links have no mode on Linux."`
	KeepSource    bool         `arg:"keep_source" default:"true" doc:"No copy is kept either way."`
}

func (a *recurseArgs) path() *string { return &a.Name }

// Validate implements schema's check of a whole struct.
func (a *recurseArgs) Validate() error {
	for _, url := range a.Source {
		if _, err := source.TreePath(url); err != nil {
			return schema.Problems{{Key: "source", Message: err.Error()}}
		}
	}
	return nil
}

// Supported implements the runner's check of the minion.
func (a *recurseArgs) Supported(env *state.Env) error {
	if _, hasLinks := env.Tree.(fs.ReadLinkFS); a.KeepSymlinks && !hasLinks {
		return schema.Problems{{Key: "keep_symlinks", Message: "a master sends what links point to; drop this, and make links with file.symlink"}}
	}
	return a.Backup.supported(env)
}

func recurse(ctx context.Context, env *state.Env, a *recurseArgs) (*state.Plan, error) {
	top, entries, err := a.list(env)
	if err != nil {
		return nil, err
	}
	dirs, err := hostfile.Resolve(a.DirMode, a.User, a.Group)
	if err != nil {
		return nil, err
	}
	var b batch
	root, dirs := filepath.Clean(a.Name), dirs.Under(env.Umask)
	present, err := b.directory(root, dirs, placement{AllowSymlink: true})
	if err != nil {
		return nil, err
	}
	keep, planned := requiredPaths(env), map[string]bool{root: true}
	var folders []string
	for _, entry := range entries {
		from, to := path.Join(top, entry.name), filepath.Join(root, entry.name)
		if entry.kind.IsDir() {
			folders, err = append(folders, to), b.folders(to, dirs, planned)
		} else if keep, err = append(keep, to), b.folders(filepath.Dir(to), dirs, planned); err == nil {
			err = a.copy(ctx, env, &b, from, to, entry.kind)
		}
		if err != nil {
			return nil, err
		}
	}
	if a.Clean && present != "" {
		err = b.clean(root, keep, folders, a.Exclude)
	}
	return b.plan("Directory " + a.Name), err
}

// folders plans dir and the directories above it, up to one that is planned already.
func (b *batch) folders(dir string, wanted hostfile.Attributes, planned map[string]bool) error {
	if planned[dir] {
		return nil
	}
	planned[dir] = true
	if err := b.folders(filepath.Dir(dir), wanted, planned); err != nil {
		return err
	}
	_, err := b.directory(dir, wanted, placement{AllowSymlink: true})
	return err
}

func (a *recurseArgs) copy(ctx context.Context, env *state.Env, b *batch, from, to string, kind fs.FileMode) error {
	planOne := a.planFile
	if kind == fs.ModeSymlink {
		planOne = a.planLink
	}
	plan, err := planOne(ctx, env, from, to)
	if err == nil && plan.Apply != nil {
		b.add(to, plan.Changes, plan.Apply)
	}
	return err
}

func (a *recurseArgs) planLink(ctx context.Context, env *state.Env, from, to string) (*state.Plan, error) {
	target, err := fs.ReadLink(env.Tree, from)
	if err != nil {
		return nil, err
	}
	return symlink(ctx, env, &symlinkArgs{Name: to, Target: target, owner: a.owner, Force: a.ForceSymlinks, MakeDirs: true})
}

func (a *recurseArgs) planFile(ctx context.Context, env *state.Env, from, to string) (_ *state.Plan, err error) {
	content := source.Content{Name: from, URL: "salt://" + from}
	if content.Data, err = fs.ReadFile(env.Tree, from); err != nil {
		return nil, err
	}
	f := hostfile.File{
		Path: to, User: a.User, Group: a.Group,
		MakeDirs: true, KeepContent: !a.Replace, Secret: !a.ShowChanges, BackupPath: a.Backup.pathFor(env, to),
	}
	if f.Mode, err = a.FileMode.of(env, content); err != nil {
		return nil, err
	}
	if f.Content, err = a.RenderWith(ctx, env, content, fileVariables(to, a.owner, f.Mode)); err != nil {
		return nil, err
	}
	return hostfile.Plan(env, f)
}
