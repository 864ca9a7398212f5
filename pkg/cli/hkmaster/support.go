package hkmaster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/wirecall"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const bundleFolder = "hakube-support"

// bundleJSON is the command's result, and without Path the bundle's manifest.json.
type bundleJSON struct {
	Path  string    `json:"path,omitempty"`
	Taken time.Time `json:"taken"`
	Files []string  `json:"files"`
	// Missing says, by name, why a file or a node's folder is not there.
	Missing map[string]string `json:"missing"`
}

func (c commands) supportBundle() *cobra.Command {
	request := hakubev1.GatherSupportRequest{Target: new(hakubev1.Target)}
	timeout := duration(30 * time.Second)
	const short = "Gather status, a run's record and the nodes' service logs into one archive, with secrets masked"
	cmd := c.client("support-bundle [FILE]", short, cobra.MaximumNArgs(1), func(o operator, args []string) error {
		b := &bundleJSON{Taken: time.Now().UTC().Truncate(time.Second), Missing: map[string]string{}}
		if b.Path = bundleFolder + b.Taken.Format("-20060102-150405") + ".tar.gz"; len(args) > 0 {
			b.Path = args[0]
		}
		request.Timeout = durationpb.New(time.Duration(timeout))
		if err := o.saveBundle(b, &request); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(b.Missing)) {
			o.note("without %s: %s", name, b.Missing[name])
		}
		return o.result(b, func() { o.say("wrote %s, with %d files", b.Path, len(b.Files)) })
	})
	flags := cmd.Flags()
	flags.StringVar(&request.Run, "run", "", "the `run` whose record it has (default: the newest)")
	flags.StringVar(&request.Target.Expression, "nodes", "", "a `target`: the minions whose logs it has (default: all, up to 50)")
	flags.VarP(&timeout, "timeout", "t", "how long each minion has to answer")
	return cmd
}

func (o operator) saveBundle(b *bundleJSON, request *hakubev1.GatherSupportRequest) error {
	if _, err := os.Lstat(b.Path); err == nil || b.Path == "" {
		return exit.Usage(fmt.Errorf("%q exists, or is no name: name another file", b.Path))
	}
	file, err := renameio.NewPendingFile(b.Path, renameio.WithTempDir(filepath.Dir(b.Path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return exit.Usage(fmt.Errorf("cannot write %s: %w", b.Path, err))
	}
	defer func() { _ = file.Cleanup() }()
	// A master that is too unwell to give its status may still give logs. The error is not masked, so it stays out of the bundle.
	if request.StatusJson, err = o.statusForBundle(); status.Code(err) == codes.Unavailable {
		return err
	} else if err != nil {
		b.Missing["status.json"] = `see "hkmaster status"`
		o.note("cannot get the status: %v", refusal.Plain(err))
	}
	packed := gzip.NewWriter(file)
	archive := tar.NewWriter(packed)
	if err := o.receiveBundle(archive, b, request); err != nil {
		return err
	}
	slices.Sort(b.Files)
	manifest, err := json.Marshal(bundleJSON{Taken: b.Taken, Files: texts(b.Files), Missing: b.Missing})
	if err = errors.Join(err, b.add(archive, "manifest.json", manifest), archive.Close(), packed.Close()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func (o operator) statusForBundle() ([]byte, error) {
	facts, err := o.gatherFacts(&hakubev1.ClusterStatusRequest{KnownDrift: true})
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(statusOf(facts))
	if len(data) > wirecall.MaxMessage*7/8 {
		return nil, errors.New("it is too large")
	}
	return data, err
}

func (o operator) receiveBundle(archive *tar.Writer, b *bundleJSON, request *hakubev1.GatherSupportRequest) error {
	stream, err := hakubev1.NewSupportServiceClient(o.conn).GatherSupport(o.Context(), request)
	for err == nil {
		var file *hakubev1.GatherSupportResponse
		if file, err = stream.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if file.GetMissing() != "" {
			b.Missing[file.GetName()] = file.GetMissing()
		} else if err == nil {
			err = b.add(archive, file.GetName(), file.GetData())
		}
	}
	return err
}

func (b *bundleJSON) add(archive *tar.Writer, name string, data []byte) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("the master sent a file with the name %q", name)
	}
	var indented bytes.Buffer
	if path.Ext(name) == ".json" && json.Indent(&indented, data, "", "  ") == nil {
		data = append(indented.Bytes(), '\n')
	}
	b.Files = append(b.Files, name)
	if err := archive.WriteHeader(&tar.Header{Name: path.Join(bundleFolder, name), Mode: 0o600, Size: int64(len(data)), ModTime: b.Taken}); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return err
}
