package ssh

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/module/ssh/internal/homefile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const sshPort = 22

type hostArgs struct {
	Name   string `arg:"name,required" doc:"The host's name or address."`
	User   string `arg:"user" doc:"Whose file; by default the system's."`
	Config string `arg:"config" doc:"The file; by default .ssh/known_hosts in the user's home, or /etc/ssh/ssh_known_hosts."`
	Port   uint16 `arg:"port" default:"22" doc:"The host's port."`

	host string
}

var hostSyntax = regexp.MustCompile(`^(?:([\w:][\w.:%-]*)|\[([\w:][\w.:%-]*)\]:(\d+))$`)

// Validate also reads a name of the form [HOST]:PORT.
func (a *hostArgs) Validate() error {
	found := hostSyntax.FindStringSubmatch(strings.ToLower(a.Name))
	if found == nil {
		return fmt.Errorf("%q is not the name or address of one host", a.Name)
	}
	if a.host = found[1] + found[2]; found[3] != "" {
		port, err := strconv.ParseUint(found[3], 10, 16)
		if a.Port = uint16(port); err != nil {
			return errors.New("the port is out of range")
		}
	}
	if a.User == "" && a.Config != "" && !filepath.IsAbs(a.Config) {
		return errors.New("without user, config must be an absolute path")
	}
	return checkConfig(a.Config)
}

// entry is the host as the file names it.
func (a *hostArgs) entry() string {
	if a.Port == sshPort {
		return a.host
	}
	return fmt.Sprintf("[%s]:%d", a.host, a.Port)
}

func (m machine) knownHosts(ctx context.Context, args *hostArgs) (homefile.File, []string, error) {
	usual := ".ssh/known_hosts"
	if args.User == "" {
		usual = "/etc/ssh/ssh_known_hosts"
	}
	file, err := m.file(ctx, args.User, cmp.Or(args.Config, usual))
	if err != nil {
		return file, nil, err
	}
	lines, err := readLines(file)
	return file, lines, err
}

// describe gives None for no keys.
func (a *hostArgs) describe(keys []key, t hashType) value.Value {
	if len(keys) == 0 {
		return nil
	}
	list := value.NewList()
	for _, k := range keys {
		list.Items = append(list.Items, value.DictOf("hostname", a.entry(), "enc", k.kind, "key", k.blob, "fingerprint", cmp.Or(t, "sha256").fingerprint(k)))
	}
	return list
}

func (m machine) hostAbsent(ctx context.Context, _ *state.Env, args *hostArgs) (*state.Plan, error) {
	file, lines, err := m.knownHosts(ctx, args)
	if err != nil {
		return unlessMissing(err)
	}
	changes := value.NewDict()
	lines, removed := forget(lines, args.entry(), func(key) bool { return true })
	if len(removed) > 0 {
		changes = value.DictOf("old", args.describe(removed, ""), "new", nil)
	}
	return planLines(file, lines, changes), nil
}

type knownArgs struct {
	hostArgs
	Key         string        `arg:"key" doc:"The host's key in base64."`
	Fingerprint string        `arg:"fingerprint" doc:"What the key that the host shows must hash to, as SHA256:... or in hexadecimal."`
	HashType    hashType      `arg:"fingerprint_hash_type" doc:"The fingerprint's hash; by default told from its length."`
	Enc         keyType       `arg:"enc" doc:"The type of key."`
	Hashed      bool          `arg:"hash_known_hosts" default:"true" doc:"Write the host's name as a hash."`
	Timeout     time.Duration `arg:"timeout" default:"5s" doc:"How long to wait for the host."`

	key key
	sum []byte
}

// Validate reads the key or the fingerprint.
func (a *knownArgs) Validate() (err error) {
	switch {
	case a.Key != "" && a.Fingerprint != "":
		return errors.New("give only one of key and fingerprint")
	case a.Key != "":
		a.key.blob = strings.Join(strings.Fields(a.Key), "")
		a.key.kind, err = a.Enc.kindOf(a.key.blob)
	case a.Fingerprint != "":
		err = a.readFingerprint()
	}
	return errors.Join(err, a.hostArgs.Validate())
}

func (a *knownArgs) readFingerprint() (err error) {
	if text, ok := strings.CutPrefix(a.Fingerprint, "SHA256:"); ok {
		a.sum, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	} else {
		a.sum, err = hex.DecodeString(strings.ReplaceAll(strings.TrimPrefix(a.Fingerprint, "MD5:"), ":", ""))
	}
	for t, newHash := range hashes {
		if err == nil && newHash().Size() == len(a.sum) && cmp.Or(a.HashType, t) == t {
			a.HashType = t
			return nil
		}
	}
	return errors.New("fingerprint must be as ssh-keygen -l prints it, or in hexadecimal, and of the hash that fingerprint_hash_type names")
}

func (a *knownArgs) wants(k key) bool {
	return a.Enc.admits(k.kind) && (a.Key == "" || k.blob == a.key.blob) && (a.sum == nil || bytes.Equal(a.HashType.sum(k), a.sum))
}

// hostPresent never asks a host whose key is known: a key that has changed is a reason for alarm, and not for an update.
func (m machine) hostPresent(ctx context.Context, _ *state.Env, args *knownArgs) (*state.Plan, error) {
	file, lines, err := m.knownHosts(ctx, &args.hostArgs)
	if err != nil {
		return nil, err
	}
	if _, known := forget(lines, args.entry(), args.wants); len(known) > 0 {
		return state.Unchanged("%s is already in %s", args.entry(), file.Path), nil
	}
	plan := &state.Plan{Comment: "add " + args.entry() + " to " + file.Path, Changes: value.DictOf("new", args.entry())}
	plan.Apply = func(ctx context.Context) error {
		keys, err := args.obtain(ctx)
		if err != nil {
			return err
		}
		lines, old := forget(lines, args.entry(), func(have key) bool {
			return slices.ContainsFunc(keys, func(k key) bool { return k.kind == have.kind })
		})
		for _, k := range keys {
			lines = append(lines, newHostLine(args.entry(), args.Hashed, k).String())
		}
		if err = writeLines(file, lines); err == nil {
			plan.Changes = value.DictOf("old", args.describe(old, args.HashType), "new", args.describe(keys, args.HashType))
		}
		return err
	}
	return plan, nil
}

// obtain keeps only the key that has the fingerprint, since nothing vouches for the host's others.
func (a *knownArgs) obtain(ctx context.Context) (keys []key, err error) {
	if a.Key != "" {
		return []key{a.key}, nil
	}
	seconds := max(1, int(a.Timeout.Round(time.Second).Seconds()))
	text, err := tool.Run(ctx, "ssh-keyscan", "-T", strconv.Itoa(seconds), "-p", strconv.Itoa(int(a.Port)), a.host)
	if err != nil {
		return nil, fmt.Errorf("%s showed no key: %w", a.entry(), err)
	}
	var shown []string
	for line := range strings.Lines(text) {
		if found, ok := parseHostLine(line); ok && a.wants(found.key) {
			keys = append(keys, found.key)
		} else if ok {
			shown = append(shown, found.kind+" "+cmp.Or(a.HashType, "sha256").fingerprint(found.key))
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s showed no key of that type and fingerprint; it showed: %s", a.entry(), cmp.Or(strings.Join(shown, ", "), "none"))
	}
	return keys, nil
}
