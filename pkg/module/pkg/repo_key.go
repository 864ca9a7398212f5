package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/pgpkey"
	"github.com/hakube/hakube/pkg/state"
)

type keyArgs struct {
	KeyURL        string   `arg:"key_url" doc:"Its key: a salt:// or http(s):// URL, or a path. A download is repeated only when the repository changes."`
	KeyText       string   `arg:"key_text" doc:"Its key, armoured."`
	KeyIDs        []string `arg:"keyid" doc:"The fingerprints or ids of its keys. pkgrepo.absent makes apt stop trusting them."`
	KeyServer     string   `arg:"keyserver" doc:"The key server that has them."`
	AllowInsecure bool     `arg:"allow_insecure_key" default:"true" doc:"Let key_url be an http:// URL."`
}

var keyID = regexp.MustCompile(`^([[:xdigit:]]{8}|[[:xdigit:]]{16}|[[:xdigit:]]{40}|[[:xdigit:]]{64})$`)

func (a *keyArgs) ids() (ids []string) {
	for _, id := range a.KeyIDs {
		ids = append(ids, strings.TrimPrefix(strings.ReplaceAll(id, " ", ""), "0x"))
	}
	return ids
}

func (a *keyArgs) check() error {
	switch {
	case len(slices.DeleteFunc([]string{a.KeyURL, a.KeyText, a.KeyServer}, func(s string) bool { return s == "" })) > 1:
		return errors.New("give only one of key_url, key_text and keyserver")
	case slices.ContainsFunc(a.ids(), func(id string) bool { return !keyID.MatchString(id) }):
		return errors.New("keyid must be a fingerprint, or an id of 8 or 16 hexadecimal digits")
	case a.KeyServer != "" && len(a.KeyIDs) == 0:
		return errors.New("keyserver needs keyid")
	case !a.AllowInsecure && strings.HasPrefix(a.KeyURL, "http:"):
		return errors.New("key_url is an http:// URL, and allow_insecure_key is false")
	}
	return nil
}

func (a *keyArgs) hasKey() bool { return a.KeyURL != "" || a.KeyText != "" || len(a.KeyIDs) > 0 }

// keepKey plans the keyring at path. A keyring that holds other keys beside those wanted is left alone.
func (c *repoChange) keepKey(ctx context.Context, env *state.Env, args *keyArgs, path string, repoChanged bool) error {
	content, err := c.read(path)
	if err != nil {
		return err
	}
	have, _ := pgpkey.Parse(content) // what is no keyring is replaced
	lacking := slices.ContainsFunc(args.ids(), func(id string) bool {
		with, _ := have.Split(id)
		return len(with) == 0
	})
	if remote := args.KeyServer != "" || isRemote(args.KeyURL); remote && len(have) > 0 && !lacking && !repoChanged {
		return nil
	}
	wanted, err := args.obtain(ctx, env)
	if err != nil || have.Holds(wanted) {
		return err
	}
	c.changes.Set("key", path)
	_, err = c.write(path, wanted.Encode(path), false)
	return err
}

// obtain gives the keys; with keyid only those, whatever else the source holds.
func (a *keyArgs) obtain(ctx context.Context, env *state.Env) (pgpkey.Ring, error) {
	if a.KeyServer == "" && a.KeyURL == "" && a.KeyText == "" {
		return nil, errors.New("keyid needs keyserver, key_url or key_text")
	}
	if len(a.KeyIDs) == 0 {
		return a.read(ctx, env, "")
	}
	var ring pgpkey.Ring
	for _, id := range a.ids() {
		offered, err := a.read(ctx, env, id)
		if err != nil {
			return nil, err
		}
		with, _ := offered.Split(id)
		if len(with) != 1 {
			return nil, fmt.Errorf("found %d primary keys with the id %s, and want one", len(with), id)
		}
		ring = append(ring, with...)
	}
	return ring, nil
}

func (a *keyArgs) read(ctx context.Context, env *state.Env, id string) (ring pgpkey.Ring, err error) {
	data, from := []byte(a.KeyText), a.KeyURL
	if a.KeyServer != "" {
		if from, err = lookupURL(a.KeyServer, id); err != nil {
			return nil, err
		}
	}
	if from != "" {
		if data, err = fetch(ctx, env, from); err != nil {
			return nil, fmt.Errorf("fetch the key: %w", err)
		}
	}
	if ring, err = pgpkey.Parse(data); err == nil && len(ring) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(from, "key_text"), err)
	}
	return ring, nil
}

// lookupURL asks a key server, named as gpg takes it, for a key.
func lookupURL(server, id string) (string, error) {
	if !strings.Contains(server, "://") {
		server = "hkp://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"hkp", "hkps", "http", "https"}, u.Scheme) {
		return "", errors.New("keyserver must be a host, or an hkp://, hkps:// or http(s):// URL")
	}
	if u.Scheme == "hkp" {
		u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "11371"))
	}
	u.Scheme, u.Path, u.RawQuery = strings.Replace(u.Scheme, "hkp", "http", 1), "/pks/lookup", "op=get&options=mr&search=0x"+id
	return u.String(), nil
}

// dropKeys takes keys out of the keyrings that apt trusts for every source.
func (c *repoChange) dropKeys(ids []string) error {
	for _, path := range c.find("", "/etc/apt/trusted.gpg", "/etc/apt/trusted.gpg.d/*.gpg", "/etc/apt/trusted.gpg.d/*.asc") {
		content, err := c.read(path)
		if err != nil {
			return err
		}
		ring, _ := pgpkey.Parse(content) // apt cannot read it either
		if with, without := ring.Split(ids...); len(with) > 0 {
			c.changes.Set("keyid", strings.Join(ids, ", "))
			if _, err := c.write(path, without.Encode(path), false); err != nil {
				return err
			}
		}
	}
	return nil
}
