package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/conffile"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// keyArgs say what a key that is given without them has.
type keyArgs struct {
	User     string   `arg:"user,required" doc:"Whose file."`
	Enc      keyType  `arg:"enc" doc:"The type of a key that is given without one; by default its own."`
	Comment  string   `arg:"comment" doc:"The comment of a key that has none."`
	Options  []string `arg:"options" doc:"The options of a key that has none, such as no-pty or from=\"10.0.0.0/8\"."`
	Source   string   `arg:"source" doc:"A file of keys: a salt:// or https:// URL, or an absolute path."`
	Config   string   `arg:"config" default:".ssh/authorized_keys" doc:"The file, from the user's home. %h is that, and %u the user."`
	HashType hashType `arg:"fingerprint_hash_type" doc:"Any will do: keys are compared whole."`
}

func (a *keyArgs) check(lines ...string) error {
	if strings.HasPrefix(a.Source, "http:") {
		return errors.New("source must not be an http:// URL: anyone on the way could add a key")
	}
	_, err := a.keys(lines)
	return errors.Join(err, checkConfig(a.Config))
}

// keys reads lines that are whole, or are only a key and perhaps a comment. Its errors quote none: it may be a private key.
func (a *keyArgs) keys(lines []string) (keys []key, err error) {
	for _, line := range lines {
		if line = strings.TrimSpace(line); strings.ContainsAny(line, "\x00\r\n") {
			return nil, errors.New("give one public key, on one line")
		}
		k, whole := parseKey(line)
		enc := a.Enc
		if !whole {
			k.blob, k.comment, _ = strings.Cut(line, " ")
		} else if err := enc.UnmarshalValue(k.kind, value.Origin{}); err != nil {
			return nil, err
		}
		if k.kind, err = enc.kindOf(k.blob); err != nil {
			return nil, err
		}
		k.options, k.comment = cmp.Or(k.options, strings.Join(a.Options, ",")), strings.TrimSpace(cmp.Or(k.comment, a.Comment))
		if read, _ := parseKey(k.String()); read != k || strings.ContainsAny(k.String(), "\x00\r\n") {
			return nil, errors.New("options and comment must fit on the key's line, with white space in an option only between quotes")
		}
		keys = append(keys, k)
	}
	return keys, nil
}

func (a *keyArgs) fromSource(ctx context.Context, env *state.Env) (keys []key, err error) {
	content, err := (&source.Args{Source: []string{a.Source}, SkipVerify: true}).Read(ctx, env)
	if err != nil {
		return nil, err
	}
	for i, line := range conffile.Lines(string(content.Data)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		found, err := a.keys([]string{line})
		if _, whole := parseKey(line); !whole {
			err = errors.New("it is not a public key with its type")
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", content.Name, i+1, err)
		}
		keys = append(keys, found...)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no key", content.Name)
	}
	return keys, nil
}

type authArgs struct {
	Name string `arg:"name,required" doc:"The key in base64, or its whole line; unless source is given."`
	keyArgs
}

// Validate checks the key.
func (a *authArgs) Validate() error {
	if a.Source != "" {
		return a.check()
	}
	return a.check(a.Name)
}

func (a *authArgs) wanted(ctx context.Context, env *state.Env) ([]key, error) {
	if a.Source != "" {
		return a.fromSource(ctx, env)
	}
	return a.keys([]string{a.Name})
}

func holds(blob string) func(string) bool {
	return func(line string) bool {
		k, ok := parseKey(line)
		return ok && k.blob == blob
	}
}

// authorize leaves each key with exactly its wanted lines, so that an older one cannot lift the options of a newer.
func authorize(lines []string, keys []key, changes *value.Dict) []string {
	have, wanted := map[string][]string{}, map[string][]string{}
	for _, line := range lines {
		if k, ok := parseKey(line); ok {
			have[k.blob] = append(have[k.blob], k.String())
		}
	}
	for _, k := range keys {
		if !slices.Contains(wanted[k.blob], k.String()) {
			wanted[k.blob] = append(wanted[k.blob], k.String())
		}
	}
	for _, k := range keys {
		switch {
		case slices.Equal(have[k.blob], wanted[k.blob]):
		case have[k.blob] == nil:
			lines = append(lines, wanted[k.blob]...)
			changes.Set(k.blob, "New")
		default:
			at := slices.IndexFunc(lines, holds(k.blob))
			lines = slices.Insert(slices.DeleteFunc(lines, holds(k.blob)), at, wanted[k.blob]...)
			changes.Set(k.blob, "Updated")
		}
		have[k.blob] = wanted[k.blob]
	}
	return lines
}

// revoke removes the lines of the keys that are listed, or with listed false those of all others.
func revoke(lines []string, keys []key, listed bool, changes *value.Dict) []string {
	return slices.DeleteFunc(lines, func(line string) bool {
		have, ok := parseKey(line)
		if ok = ok && listed == slices.ContainsFunc(keys, func(k key) bool { return k.blob == have.blob }); ok {
			changes.Set(have.blob, "Removed")
		}
		return ok
	})
}

func (m machine) editKeys(ctx context.Context, args *keyArgs, edit func([]string, *value.Dict) []string) (*state.Plan, error) {
	file, err := m.file(ctx, args.User, args.Config)
	if err != nil {
		return nil, err
	}
	lines, err := readLines(file)
	if err != nil {
		return nil, err
	}
	changes := value.NewDict()
	return planLines(file, edit(lines, changes), changes), nil
}

func (m machine) authPresent(ctx context.Context, env *state.Env, args *authArgs) (*state.Plan, error) {
	keys, err := args.wanted(ctx, env)
	if err != nil {
		return nil, err
	}
	return m.editKeys(ctx, &args.keyArgs, func(lines []string, changes *value.Dict) []string { return authorize(lines, keys, changes) })
}

func (m machine) authAbsent(ctx context.Context, env *state.Env, args *authArgs) (*state.Plan, error) {
	keys, err := args.wanted(ctx, env)
	if err != nil {
		return nil, err
	}
	plan, err := m.editKeys(ctx, &args.keyArgs, func(lines []string, changes *value.Dict) []string { return revoke(lines, keys, true, changes) })
	if err != nil {
		return unlessMissing(err)
	}
	return plan, nil
}
