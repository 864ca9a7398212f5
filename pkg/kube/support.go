package kube

import (
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/master"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var _ master.Supported = (*kube)(nil)

func (*kube) Units() []string {
	units := []string{"containerd", "hk-podnet", "hk-firewall", plan.KeepalivedUnit}
	for _, c := range components {
		units = append(units, c.unit)
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// OwnSecrets leaves out keys in PEM, which are known by their form.
func (k *kube) OwnSecrets() (secrets []string, _ error) {
	var dex hakubev1.DexRecord
	if err := k.Store.Get(store.Keys, "dex", &dex); err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	secrets = slices.Collect(maps.Values(dex.GetClientSecrets()))
	for _, list := range []string{"encryption", "vrrp"} {
		var record hakubev1.KeyListRecord
		if err := k.Store.Get(store.Keys, list, &record); err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		for _, key := range record.GetKeys() {
			if secrets = append(secrets, base64.StdEncoding.EncodeToString(key)); utf8.Valid(key) {
				secrets = append(secrets, string(key))
			}
		}
	}
	return secrets, nil
}
