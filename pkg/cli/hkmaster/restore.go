package hkmaster

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/backup"
	"github.com/hakube/hakube/pkg/internal/exit"
)

// maxEpoch leaves room to count on, and is exact in any reader of JSON.
const maxEpoch = 1 << 52

func (c commands) restore() *cobra.Command {
	var r backup.Restore
	var identityFile, passphraseFile string
	cmd := c.offline("restore FILE", "Make this the master, from a backup", func(o operator, path string) (err error) {
		if r.LeastEpoch > maxEpoch {
			return exit.Usage(errors.New("--epoch is too large: give one more than the epoch in a minion's log"))
		}
		if r.Key, err = readBackupKey(identityFile, passphraseFile); err != nil {
			return exit.Usage(err)
		}
		r.File, r.DataDir = path, c.DataDir
		done, err := r.Run(o.Context())
		if err != nil {
			return err
		}
		return o.printRestored(r, done)
	})
	flags := cmd.Flags()
	flags.StringVar(&identityFile, "identity", "", "the `file` with the secret key")
	flags.StringVar(&passphraseFile, "passphrase-file", "", "the `file` with the passphrase")
	flags.BoolVar(&r.Replace, "replace", false, "set aside the database that the data folder has")
	flags.StringVar(&r.FileRoot, "file-root", "", "a new or empty `folder` for the backup's states")
	flags.StringVar(&r.PillarRoot, "pillar-root", "", "a new or empty `folder` for the backup's pillar")
	flags.Uint64Var(&r.LeastEpoch, "epoch", 0, "the least `number` for the new epoch, if a clock is or was wrong")
	cmd.MarkFlagsOneRequired("identity", "passphrase-file")
	cmd.MarkFlagsMutuallyExclusive("identity", "passphrase-file")
	return cmd
}

func readBackupKey(identityFile, passphraseFile string) (backup.Key, error) {
	if passphraseFile == "" {
		return backup.ReadKey(identityFile)
	}
	passphrase, err := backup.ReadPassphrase(passphraseFile)
	if err != nil {
		return backup.Key{}, err
	}
	return backup.KeyOf(passphrase)
}

func (o operator) printRestored(r backup.Restore, done backup.Restored) error {
	taken := done.Taken.Format(time.RFC3339)
	missing := each(done.Missing, func(e artifact.Entry) artifactJSON { return artifactJSON{e.Name, e.Version, e.Arch, e.Digest, e.Size} })
	return o.result(struct {
		Taken       string         `json:"taken"`
		Fingerprint string         `json:"fingerprint"`
		Epoch       uint64         `json:"epoch"`
		Snapshot    string         `json:"snapshot"`
		Cancelled   []string       `json:"cancelled_runs"`
		Aside       string         `json:"set_aside"`
		Missing     []artifactJSON `json:"missing_artifacts"`
	}{taken, done.Fingerprint, done.Epoch, done.Snapshot, texts(done.Cancelled), done.Aside, missing}, func() {
		o.say("Restored the backup of %s, with %s.\nFingerprint: %s\nEpoch: %d", taken, snapshotPhrase(done.Snapshot), done.Fingerprint, done.Epoch)
		if len(done.Cancelled) > 0 {
			o.say("Cancelled runs: %s", strings.Join(done.Cancelled, ", "))
		}
		if done.Aside != "" {
			o.say("What was here is in %s.", done.Aside)
		}
		if done.HasRoots && r.FileRoot == "" && r.PillarRoot == "" {
			o.say("The backup's states and pillar were not written out. If you have lost yours, restore again with --replace, --file-root and --pillar-root.")
		}
		if len(missing) > 0 {
			o.say(`These artifacts were not in the backup. "hkmaster artifact fetch" or the next run gets them; any that came from "hkmaster artifact add", add again first:`)
			for _, entry := range done.Missing {
				o.say("  %s", entry.Ref)
			}
		}
		o.say("Next: start the master here, point its name at this machine, and read what \"hkmaster orch run kubernetes --test\" would change.\n" +
			"Automatic runs wait until \"hkmaster orch run kubernetes\" has succeeded.")
	})
}
