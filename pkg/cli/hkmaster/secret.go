package hkmaster

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/secret"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (c commands) secrets() []*cobra.Command {
	recipient := c.client("recipient", "Print the public key for which pillar is encrypted", cobra.NoArgs, func(o operator, _ []string) error {
		key, err := o.recipient()
		if err != nil {
			return err
		}
		return o.result(map[string]string{"recipient": key}, func() { o.say("%s", key) })
	})
	return []*cobra.Command{group("secret", "Encrypt values for pillar", recipient, c.secretEncrypt())}
}

func (o operator) recipient() (string, error) {
	response, err := hakubev1.NewSecretServiceClient(o.conn).Recipient(o.Context(), &hakubev1.RecipientRequest{})
	return response.GetRecipient(), err
}

func (c commands) secretEncrypt() *cobra.Command {
	var (
		recipients []string
		key        string
		offline    bool
	)
	// cobra's own refusal would quote the argument, which is likely the secret.
	noArgs := func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return errors.New("the secret is read from standard input, so that it is in no list of processes")
		}
		return nil
	}
	cmd := c.client("encrypt", "Encrypt standard input as a value for pillar", noArgs, func(o operator, _ []string) error {
		if !offline {
			own, err := o.recipient()
			if err != nil {
				return err
			}
			recipients = append(recipients, own)
		} else if len(recipients) == 0 {
			return exit.Usage(errors.New(`--offline needs --recipient, with the key that "hkmaster secret recipient" prints`))
		}
		text, err := o.readSecret()
		if err != nil {
			return exit.Usage(err)
		}
		armored, err := pillar.Encrypt(text, recipients)
		if err != nil {
			return exit.Usage(err)
		}
		if secret.TooShort(string(text)) {
			o.note("warning: a secret this short is masked only under its own key, and not in other text")
		}
		return o.result(map[string]string{"ciphertext": armored}, func() {
			if armored = strings.TrimSpace(armored); key != "" {
				armored = key + ": |\n  " + strings.ReplaceAll(armored, "\n", "\n  ")
			}
			o.say("%s", armored)
		})
	})
	cmd.Example = "  hkmaster secret encrypt --key db_password >> /srv/hakube/pillar/db.sls"
	cmd.Flags().StringArrayVarP(&recipients, "recipient", "r", nil, "a further public `key` of age that can decrypt it; may be repeated")
	cmd.Flags().StringVar(&key, "key", "", "print it as YAML, under this `name`")
	cmd.Flags().BoolVar(&offline, "offline", false, "ask no master, and encrypt for the recipients alone")
	return cmd
}

// readSecret drops the line break that ends a single line, which is no part of a password.
func (o operator) readSecret() (text []byte, err error) {
	fd, read := int(os.Stdin.Fd()), make(chan struct{})
	ask := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, pillar.MaxSecret+1)) }
	if before, notTerminal := term.GetState(fd); notTerminal == nil {
		defer func() { _ = term.Restore(fd, before) }()
		o.note("Type the secret, which is not shown, and press Enter:")
		ask = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	var typed []byte
	var readErr error
	go func() {
		defer close(read)
		typed, readErr = ask()
	}()
	select {
	case <-read:
		text, err = typed, readErr
	case <-o.Context().Done():
		return nil, errors.New("interrupted")
	}
	if line, rest, _ := bytes.Cut(text, []byte("\n")); len(rest) == 0 {
		text = bytes.TrimSuffix(line, []byte("\r"))
	}
	if err == nil && len(text) == 0 {
		err = errors.New("standard input is empty")
	}
	return text, err
}
