package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/inventory/internal/textfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// ownMark is the key that gives the format's version.
const ownMark = "hakube_inventory"

// ownSigns include a list of hosts at the top, which Ansible never has, so that a lost mark is reported as such.
var ownSigns = regexp.MustCompile(`(?mi)^[ \t{]*["']?` + ownMark + `["']?\s*:|^hosts:\s*(?:#.*\s*)*- `)

func isOwn(text string) bool { return ownSigns.MatchString(text) }

// ReadOwn reads a file in hakube's own format, and checks each value by itself.
func ReadOwn(file string) (*Own, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	} else if !isOwn(text) {
		return nil, fmt.Errorf(`%s has no line "%s: 1", so it is not in hakube's own format; "hkmaster inventory import" reads others`, file, ownMark)
	}
	return parseOwn(file, text)
}

// typed is a scalar as it was typed, and where. Its zero value is one that was not given.
type typed struct {
	text string
	at   value.Origin
}

// UnmarshalValue implements schema.Unmarshaler.
func (t *typed) UnmarshalValue(v value.Value, at value.Origin) error {
	text, isScalar := value.AsTyped(v, at)
	if !isScalar {
		return errors.New("must be text, not " + value.Kind(v))
	}
	*t = typed{text, place(at)}
	return nil
}

type ownFile struct {
	Format typed  `arg:"hakube_inventory,required"`
	SSH    ownSSH `arg:"ssh"`
	Hosts  []struct {
		ID      typed   `arg:"id,required"`
		Roles   []typed `arg:"roles,required"`
		Address typed   `arg:"address"`
		Public  []typed `arg:"public"`
		SSH     struct {
			Host typed `arg:"host"`
			ownSSH
		} `arg:"ssh"`
	} `arg:"hosts"`
	API struct {
		Balance typed `arg:"balance"`
		Address typed `arg:"address"`
		Port    typed `arg:"port"`
		Name    typed `arg:"name"`
	} `arg:"api"`
}

type ownSSH struct {
	User    typed `arg:"user"`
	Port    typed `arg:"port"`
	KeyFile typed `arg:"key_file"`
	Jump    typed `arg:"jump"`
}

func parseOwn(file, text string) (*Own, error) {
	parsed, err := sls.ParseYAML(file, []byte(text))
	if err != nil {
		return nil, err
	}
	top, isMapping := parsed.(*value.Dict)
	if !isMapping {
		return nil, fmt.Errorf("%s:1: the file must be a mapping, not %s", file, value.Kind(parsed))
	}
	if format, given := top.Get(ownMark); !given {
		return nil, fmt.Errorf(`%s:1: it must start with the line "%s: 1"`, file, ownMark)
	} else if value.Str(format) != "1" {
		return nil, schema.Problem{At: place(top.Origin(ownMark)), Key: ownMark, Message: "must be 1, the only format that this hkmaster reads"}
	}
	var given ownFile
	if err := schema.Decode(top, &given); err != nil {
		return nil, err
	}
	var faults schema.Problems
	own := &Own{API: API{
		Balance: cmp.Or(take(&faults, "api:balance", given.API.Balance, oneOf(Unbalanced, VirtualAddress, HAProxyHost, ExistingBalancer)), Unbalanced),
		Address: take(&faults, "api:address", given.API.Address, ParseName),
		Port:    take(&faults, "api:port", given.API.Port, ParsePort),
		Name:    take(&faults, "api:name", given.API.Name, ParseName),
		at:      place(top.Origin("api")),
	}}
	shared := given.SSH.read(&faults, SSH{})
	for _, host := range given.Hosts {
		node := Node{At: host.ID.at, Address: take(&faults, "address", host.Address, ParseAddress), SSH: host.SSH.read(&faults, shared)}
		node.ID = need(&faults, "id", host.ID, ParseID)
		node.SSH.Host = cmp.Or(take(&faults, "ssh:host", host.SSH.Host, ParseSSHHost), host.ID.text)
		for _, role := range host.Roles {
			node.Roles = append(node.Roles, need(&faults, "roles", role, oneOf(slices.Sorted(maps.Keys(roleGroups))...)))
		}
		if node.Roles = slices.Compact(slices.Sorted(slices.Values(node.Roles))); len(node.Roles) == 0 {
			faults = append(faults, schema.Problem{At: node.At, Key: "roles", Message: "must have at least one role"})
		}
		for _, name := range host.Public {
			node.Public = append(node.Public, need(&faults, "public", name, ParseName))
		}
		own.Hosts = append(own.Hosts, node)
	}
	slices.SortStableFunc(faults, func(a, b schema.Problem) int { return a.At.Line - b.At.Line })
	return own, faults.Err()
}

func (s ownSSH) read(faults *schema.Problems, shared SSH) SSH {
	return SSH{
		User:    cmp.Or(take(faults, "ssh:user", s.User, ParseSSHUser), shared.User),
		Port:    cmp.Or(take(faults, "ssh:port", s.Port, ParsePort), shared.Port),
		KeyFile: cmp.Or(take(faults, "ssh:key_file", s.KeyFile, parseKeyFile), shared.KeyFile),
		Jump:    cmp.Or(take(faults, "ssh:jump", s.Jump, ParseSSHJump), shared.Jump),
	}
}

// take gives the zero value for what is left out or empty.
func take[T any](faults *schema.Problems, key string, given typed, parse func(string) (T, error)) (parsed T) {
	if given.text == "" {
		return parsed
	}
	return need(faults, key, given, parse)
}

func need[T any](faults *schema.Problems, key string, given typed, parse func(string) (T, error)) T {
	parsed, err := parse(given.text)
	if err != nil {
		*faults = append(*faults, schema.Problem{At: given.at, Key: key, Message: err.Error()})
	}
	return parsed
}

func oneOf(known ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if slices.Contains(known, text) {
			return text, nil
		} else if strings.ContainsAny(text, ", ") {
			return "", errors.New("must be one word, or a list of them in square brackets where several are allowed")
		}
		return "", errors.New("must be one of " + strings.Join(known, ", ") + schema.Hint(text, known))
	}
}
