package hkmaster

import (
	"crypto/ecdsa"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const busKeyFile = "key.pem"

type busServerJSON struct {
	Folder  string    `json:"folder"`
	Files   []string  `json:"files"`
	Expires time.Time `json:"expires"`
}

func (c commands) buses() []*cobra.Command {
	var request hakubev1.IssueBusServerRequest
	issue := c.client("issue HOST FOLDER", "Write the key, certificate, configuration and unit of one server of nats:urls", cobra.ExactArgs(2),
		func(o operator, args []string) error {
			request.Server = args[0]
			return o.issueBusServer(&request, args[1])
		})
	issue.Example = "  hkmaster nats issue nats1.example.org ./nats1"
	issue.Flags().StringVar(&request.Listen, "listen", "", "the IP `address` on which the server listens, in place of all")
	return []*cobra.Command{group("nats", "Set up the servers of an external bus", issue)}
}

// issueBusServer keeps a key that the folder has, so that a renewal moves no secret.
func (o operator) issueBusServer(request *hakubev1.IssueBusServerRequest, folder string) error {
	key, isNew, err := busServerKey(filepath.Join(folder, busKeyFile))
	if err != nil {
		return err
	}
	if request.Csr, err = pki.NewRequest(key); err != nil {
		return err
	}
	issued, err := hakubev1.NewBusServiceClient(o.conn).IssueBusServer(o.Context(), request)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if isNew {
		keyPEM, err := pki.EncodeKey(key)
		if err == nil {
			err = renameio.WriteFile(filepath.Join(folder, busKeyFile), keyPEM, 0o600)
		}
		if err != nil {
			return err
		}
	}
	names := slices.Sorted(maps.Keys(issued.GetFiles()))
	for _, name := range names {
		if err := renameio.WriteFile(filepath.Join(folder, filepath.Base(name)), issued.GetFiles()[name], 0o644); err != nil {
			return err
		}
	}
	return o.result(busServerJSON{folder, append(names, busKeyFile), timeOf(issued.GetExpires())}, func() {
		o.say("%s has the server's files; the certificate expires at %s", folder, when(issued.GetExpires()))
	})
}

func busServerKey(path string) (key *ecdsa.PrivateKey, isNew bool, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = pki.NewKey()
		return key, true, err
	}
	if err == nil {
		key, err = pki.ParseKey(text)
	}
	if err != nil {
		return nil, false, exit.Usage(fmt.Errorf("cannot use the key %s (%w): remove it, or name another folder", path, err))
	}
	return key, false, nil
}
