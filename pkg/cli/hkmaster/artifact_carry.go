package hkmaster

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/kube"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// export is the flags of "artifact export".
type export struct {
	archs    []string
	local    bool
	roots    view.Roots
	override string
}

func (c commands) artifactExport() *cobra.Command {
	var e export
	cmd := c.client("export FILE", "Write all that the pillar's cluster needs to one file, to carry across an air gap", cobra.ExactArgs(1), e.run)
	cmd.Example = "  hkmaster artifact export cluster.tar --arch amd64,arm64\n  hkmaster artifact export cluster.tar --local --pillar-root ./pillar"
	flags := cmd.Flags()
	flags.StringSliceVar(&e.archs, "arch", []string{runtime.GOARCH}, "the `architectures`: amd64, arm64")
	flags.BoolVar(&e.local, "local", false, "download here, with no master")
	flags.StringArrayVar(&e.roots.Pillar, "pillar-root", nil, "with --local, a `folder` of pillar files; may be repeated")
	flags.StringVar(&e.override, "pillar", "", "with --local, `JSON` or YAML that lies over the pillar")
	return cmd
}

func (e *export) run(o operator, args []string) error {
	if !e.local && (len(e.roots.Pillar) > 0 || e.override != "") {
		return exit.Usage(errors.New("--pillar-root and --pillar need --local: a master exports for its own pillar"))
	}
	path := args[0]
	if err := checkReplaceable(path); err != nil {
		return exit.Usage(err)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return exit.Usage(fmt.Errorf("cannot write %s: %w", path, err))
	}
	defer func() { _ = file.Cleanup() }()
	write := e.fromMaster
	if e.local {
		write = e.fromSource
	}
	o.note("getting the artifacts for %s", strings.Join(e.archs, " and "))
	list, err := write(o, file.File)
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	if err != nil {
		return err
	}
	o.note(`wrote %s; "hkmaster artifact import" takes it in`, path)
	return o.printArtifacts(list...)
}

func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if info.Size() == 0 || artifact.IsArchive(file) {
			return nil
		}
	}
	return fmt.Errorf("%s exists and is no earlier export: name another file", path)
}

func (e *export) fromMaster(o operator, file *os.File) ([]*hakubev1.Artifact, error) {
	stream, err := hakubev1.NewAirGapServiceClient(o.conn).ExportArtifacts(o.Context(), &hakubev1.ExportArtifactsRequest{Archs: e.archs})
	if status.Code(err) == codes.Unavailable {
		o.note("--local exports with no master")
	}
	var last *hakubev1.ExportArtifactsResponse
	for err == nil && len(last.GetArtifacts()) == 0 {
		if last, err = stream.Recv(); err == nil {
			_, err = file.Write(last.GetData())
		}
	}
	return last.GetArtifacts(), err
}

// fromSource downloads beside the file, since /tmp is often in memory.
func (e *export) fromSource(o operator, file *os.File) ([]*hakubev1.Artifact, error) {
	e.roots.Builtin, e.roots.Grains = hakube.Tree(), grains.Collect("", nil)
	files, err := view.ReadApart(e.roots, e.override)
	if err != nil {
		return nil, exit.Usage(err)
	}
	dir, err := os.MkdirTemp(filepath.Dir(file.Name()), ".hakube-export-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	store, err := artifact.Open(dir)
	if err != nil {
		return nil, err
	}
	return kube.ExportArtifacts(o.Context(), files, e.archs, store, file)
}

func (c commands) artifactImport() *cobra.Command {
	var first hakubev1.ImportArtifactsRequest
	cmd := c.client("import FILE", "Store all that an export holds, or none of it", cobra.ExactArgs(1), func(o operator, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return exit.Usage(err)
		}
		defer func() { _ = file.Close() }()
		response, err := importArtifacts(o, &first, file)
		if refusal.IsBadInput(err) {
			return exit.Usage(fmt.Errorf("nothing was imported from %s: %s", args[0], status.Convert(err).Message()))
		} else if err != nil {
			return err
		}
		for _, a := range response.GetMissing() {
			o.note("this master's pillar also calls for %s %s (%s), which is not stored", a.GetName(), a.GetVersion(), a.GetArch())
		}
		return o.printArtifacts(response.GetArtifacts()...)
	})
	cmd.Flags().BoolVar(&first.Replace, "replace", false, "take the file's content where the store has other content under the same name")
	return cmd
}

func importArtifacts(o operator, first *hakubev1.ImportArtifactsRequest, file io.Reader) (*hakubev1.ImportArtifactsResponse, error) {
	stream, err := hakubev1.NewAirGapServiceClient(o.conn).ImportArtifacts(o.Context())
	if err != nil {
		return nil, err
	}
	if stream.Send(first) == nil {
		err = sendChunks(file, func(data []byte) error { return stream.Send(&hakubev1.ImportArtifactsRequest{Data: data}) })
	}
	if err != nil {
		return nil, err
	}
	return stream.CloseAndRecv()
}
