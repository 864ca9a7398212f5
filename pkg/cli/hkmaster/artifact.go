package hkmaster

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type artifactJSON struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Arch    string `json:"arch"`
	Digest  string `json:"digest"`
	Size    int64  `json:"size"`
}

func (c commands) artifact() *cobra.Command {
	return group("artifact", "Manage the programs and images that nodes get from the master",
		c.client("list", "List what is stored", cobra.NoArgs, listArtifacts),
		c.artifactFetch(), c.artifactExport(), c.artifactImport(),
		c.artifactChange("add NAME VERSION FILE", `Store a file; for an image, NAME is "image" and VERSION its reference`, 3, addArtifact),
		c.artifactChange("remove NAME VERSION", "Remove a file that the cluster does not use", 2, removeArtifact),
	)
}

func (c commands) artifactFetch() *cobra.Command {
	var request hakubev1.FetchArtifactsRequest
	cmd := c.client("fetch", "Get ahead of time all that the pillar's versions need", cobra.NoArgs, func(o operator, _ []string) error {
		response, err := o.cluster.FetchArtifacts(o.Context(), &request)
		if err != nil {
			return err
		}
		return o.printArtifacts(response.GetArtifacts()...)
	})
	cmd.Flags().StringSliceVar(&request.Archs, "arch", []string{runtime.GOARCH}, "the `architectures`: amd64, arm64")
	return cmd
}

func (c commands) artifactChange(use, short string, args int, run func(operator, *hakubev1.Artifact, []string) error) *cobra.Command {
	var artifact hakubev1.Artifact
	cmd := c.client(use, short, cobra.ExactArgs(args), func(o operator, args []string) error {
		artifact.Name, artifact.Version = args[0], args[1]
		return run(o, &artifact, args[2:])
	})
	cmd.Flags().StringVar(&artifact.Arch, "arch", runtime.GOARCH, "the `architecture`: amd64 or arm64")
	return cmd
}

func listArtifacts(o operator, _ []string) error {
	response, err := o.cluster.ListArtifacts(o.Context(), &hakubev1.ListArtifactsRequest{})
	if err != nil {
		return err
	}
	return o.printArtifacts(response.GetArtifacts()...)
}

func addArtifact(o operator, artifact *hakubev1.Artifact, args []string) error {
	file, err := os.Open(args[0])
	if err != nil {
		return exit.Usage(err)
	}
	defer func() { _ = file.Close() }()
	stream, err := o.cluster.AddArtifact(o.Context())
	if err != nil {
		return err
	}
	if stream.Send(&hakubev1.AddArtifactRequest{Artifact: artifact}) == nil {
		err = sendChunks(file, func(data []byte) error { return stream.Send(&hakubev1.AddArtifactRequest{Data: data}) })
	}
	if err != nil {
		return err
	}
	response, err := stream.CloseAndRecv()
	if err != nil {
		return err
	}
	return o.printArtifacts(response.GetArtifact())
}

// sendChunks fails only if the file does. A send that fails leaves the reason to CloseAndRecv.
func sendChunks(file io.Reader, send func([]byte) error) error {
	chunk := make([]byte, 1<<20)
	for {
		n, err := file.Read(chunk)
		if err != nil && !errors.Is(err, io.EOF) {
			return exit.Usage(err)
		}
		if n > 0 && send(chunk[:n]) != nil || err != nil {
			return nil
		}
	}
}

func removeArtifact(o operator, artifact *hakubev1.Artifact, _ []string) error {
	if _, err := o.cluster.RemoveArtifact(o.Context(), &hakubev1.RemoveArtifactRequest{Artifact: artifact}); err != nil {
		return err
	}
	return o.result(struct {
		Removed bool `json:"removed"`
	}{true}, func() { o.say("removed") })
}

func (o operator) printArtifacts(artifacts ...*hakubev1.Artifact) error {
	list := each(artifacts, func(a *hakubev1.Artifact) artifactJSON {
		return artifactJSON{a.GetName(), a.GetVersion(), a.GetArch(), a.GetDigest(), a.GetSize()}
	})
	return o.result(list, func() {
		table(o, "NAME\tVERSION\tARCH\tSIZE\tSHA-256", list, func(a artifactJSON) []string {
			return []string{a.Name, a.Version, a.Arch, fmt.Sprintf("%.1f MiB", float64(a.Size)/(1<<20)), a.Digest}
		})
	})
}
