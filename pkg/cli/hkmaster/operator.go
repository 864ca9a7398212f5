package hkmaster

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const requestBlock = "CERTIFICATE REQUEST"

type operatorJSON struct {
	Name       string `json:"name"`
	ReadOnly   bool   `json:"read_only"`
	Added      string `json:"added"`
	AddedBy    string `json:"added_by"`
	Expires    string `json:"expires"`
	Expired    bool   `json:"expired"`
	Credential string `json:"credential,omitempty"`
}

func operatorOf(r *hakubev1.OperatorRecord) operatorJSON {
	return operatorJSON{
		Name: r.GetName(), ReadOnly: r.GetReadOnly(), Added: when(r.GetAdded()), AddedBy: r.GetAddedBy(),
		Expires: when(r.GetExpires()), Expired: time.Now().After(r.GetExpires().AsTime()),
	}
}

func (c commands) operators() []*cobra.Command {
	return []*cobra.Command{c.audit(), c.supportBundle(), group("operator", "Manage who may use this command from another machine",
		c.operatorAdd(),
		c.offline("request FILE", `Write a new key to FILE, and print a request for "operator add --request"`, requestCredential),
		c.client("list", "List the operators", cobra.NoArgs, listOperators),
		c.client("revoke NAME", "End an operator's access, and the commands that are using it", cobra.ExactArgs(1), revokeOperator),
	)}
}

func (o operator) access() hakubev1.AccessServiceClient {
	return hakubev1.NewAccessServiceClient(o.conn)
}

func (c commands) operatorAdd() *cobra.Command {
	var (
		request              hakubev1.AddOperatorRequest
		address, requestFile string
	)
	ttl := duration(90 * 24 * time.Hour)
	cmd := c.client("add NAME", "Print a credential for use from another machine", cobra.ExactArgs(1), func(o operator, args []string) (err error) {
		request.Name, request.Ttl = args[0], durationpb.New(time.Duration(ttl))
		if err := pki.CheckAddress(address); err != nil && o.Flags().Changed("address") {
			return exit.Usage(fmt.Errorf("--address: %w", err))
		}
		var keyPEM []byte
		if o.Flags().Changed("request") {
			request.Csr, err = readRequest(requestFile)
		} else {
			keyPEM, request.Csr, err = newKeyAndRequest()
		}
		if err != nil {
			return err
		}
		return o.addOperator(&request, address, keyPEM)
	})
	cmd.Example = "  hkmaster operator add alice --address master.example.com:7443 > alice.pem\n  hkmaster --credential alice.pem status"
	flags := cmd.Flags()
	flags.BoolVar(&request.ReadOnly, "read-only", false, "allow only what changes nothing and shows no secret")
	flags.Var(&ttl, "ttl", "how long it lasts, up to 365d")
	flags.StringVar(&address, "address", "", "the `host:port` at which the operator reaches the master (default: its host name, and the minions' port)")
	flags.StringVar(&requestFile, "request", "", "a `file` with what \"operator request\" printed, so that the key stays on the operator's machine")
	return cmd
}

// shieldOutput is for a secret that is redirected, since the shell makes a file that others can read.
func (o operator) shieldOutput(secret string) {
	if out, ok := o.OutOrStdout().(*os.File); ok {
		if info, err := out.Stat(); err == nil && info.Mode().IsRegular() && out.Chmod(0o600) != nil {
			o.note("warning: others may be able to read the file that %s goes to", secret)
		}
	}
}

func (o operator) addOperator(request *hakubev1.AddOperatorRequest, address string, keyPEM []byte) error {
	if keyPEM != nil {
		o.shieldOutput("the key")
	}
	response, err := o.access().AddOperator(o.Context(), request)
	if err != nil {
		return err
	}
	if own, err := readCredential(o.Credential); err == nil {
		address = cmp.Or(address, own.Master)
	}
	added, address := operatorOf(response.GetOperator()), cmp.Or(address, response.GetAddress())
	added.Credential = string(pki.EncodeCredential(address, response.GetCertificatePem(), response.GetTrustPem(), keyPEM))
	o.note("this credential is for the master at %s, and expires at %s", address, added.Expires)
	var writeErr error
	err = o.result(added, func() { _, writeErr = fmt.Fprint(o.OutOrStdout(), added.Credential) })
	return errors.Join(err, writeErr)
}

func newKeyAndRequest() (keyPEM, requestDER []byte, _ error) {
	key, err := pki.NewKey()
	if err != nil {
		return nil, nil, err
	}
	keyPEM, keyErr := pki.EncodeKey(key)
	requestDER, err = pki.NewRequest(key)
	return keyPEM, requestDER, errors.Join(keyErr, err)
}

func readRequest(path string) ([]byte, error) {
	text, err := readSmallFile(path)
	if err != nil {
		return nil, exit.Usage(fmt.Errorf("--request: %w", err))
	}
	if block, _ := pem.Decode(text); block != nil && block.Type == requestBlock {
		return block.Bytes, nil
	}
	return nil, exit.Usage(fmt.Errorf(`--request: %s is not what "hkmaster operator request" prints`, path))
}

func requestCredential(o operator, path string) error {
	keyPEM, requestDER, err := newKeyAndRequest()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s exists: name another file", path)
	}
	if err != nil {
		return exit.Usage(err)
	}
	_, err = file.Write(keyPEM)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	o.note(`Have "hkmaster operator add NAME --request FILE" run on this request, and append what it prints to %s.`, path)
	request := string(pem.EncodeToMemory(&pem.Block{Type: requestBlock, Bytes: requestDER}))
	return o.result(struct {
		Request string `json:"request"`
	}{request}, func() { _, _ = fmt.Fprint(o.OutOrStdout(), request) })
}

func listOperators(o operator, _ []string) error {
	response, err := o.access().ListOperators(o.Context(), &hakubev1.ListOperatorsRequest{})
	if err != nil {
		return err
	}
	operators := each(response.GetOperators(), operatorOf)
	return o.result(operators, func() {
		table(o, "NAME\tACCESS\tADDED\tBY\tEXPIRES", operators, func(r operatorJSON) []string {
			access := "full"
			if r.Expired {
				access = "expired"
			} else if r.ReadOnly {
				access = "read-only"
			}
			return []string{r.Name, access, r.Added, r.AddedBy, r.Expires}
		})
	})
}

func revokeOperator(o operator, args []string) error {
	if _, err := o.access().RevokeOperator(o.Context(), &hakubev1.RevokeOperatorRequest{Name: args[0]}); err != nil {
		return err
	}
	return o.result(struct {
		Revoked bool `json:"revoked"`
	}{true}, func() { o.say("revoked") })
}
