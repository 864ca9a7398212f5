// Package parts fetches and builds what a lab is made of: the hosts' root
// filesystem, the packages that they can install, and the folder of binaries
// and images that the master sends out.
package parts

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/deploy"
	"github.com/hakube/hakube/pkg/lab/internal/cache"
)

// Set is a matching set of parts in the cache.
type Set struct {
	RootFS    string   `json:"rootfs"`
	Packages  string   `json:"packages"`
	Artifacts string   `json:"artifacts"`
	Versions  Versions `json:"versions"`
}

// Versions names what a cluster is built from. None starts with "v".
type Versions struct {
	Kubernetes string `json:"kubernetes"`
	Etcd       string `json:"etcd"`
	CoreDNS    string `json:"coredns"`
	Containerd string `json:"containerd"`
	Runc       string `json:"runc"`
	CNI        string `json:"cni"`
	HAProxy    string `json:"haproxy"`
	Dex        string `json:"dex"`
	Traefik    string `json:"traefik"`
}

// pins is deploy/lab/pins.json. etcd and dex are pinned by their Go modules beside it.
type pins struct {
	Kubernetes string `json:"kubernetes"`
	CoreDNS    string `json:"coredns"`
	Traefik    string `json:"traefik"`
	Debian     string `json:"debian"`
	// Packages are installed in every host; Installable ones can be.
	Packages    []string `json:"packages"`
	Installable []string `json:"installable"`
}

// sources are the cache entries that the artifact folder is drawn from.
type sources struct {
	rootfs, coredns, dex, traefik string
	kubernetes, etcd              releases
}

// releases are the cache entries of a component, by version.
type releases map[string]*string

// Choice names the versions to build a cluster from; empty means the pinned
// one. The artifact folder holds the pinned ones too, to upgrade to.
type Choice struct{ Kubernetes, Etcd string }

// Prepare fills the cache as far as needed.
func Prepare(ctx context.Context, c cache.Cache, choice Choice) (Set, error) {
	pinned, err := readPins()
	if err != nil {
		return Set{}, err
	}
	etcd, err := readEtcdModule()
	if err != nil {
		return Set{}, err
	}
	dex, err := readDexModule()
	if err != nil {
		return Set{}, err
	}

	versions := Versions{
		Kubernetes: cmp.Or(choice.Kubernetes, pinned.Kubernetes),
		Etcd:       cmp.Or(choice.Etcd, etcd.version),
		CoreDNS:    pinned.CoreDNS,
		Dex:        dex.version,
		Traefik:    pinned.Traefik,
	}
	from := sources{
		kubernetes: releases{pinned.Kubernetes: new(string), versions.Kubernetes: new(string)},
		etcd:       releases{etcd.version: new(string), versions.Etcd: new(string)},
	}
	entries := map[*string]cache.Entry{
		&from.coredns: corednsEntry(pinned.CoreDNS, corednsReleases),
		&from.dex:     dex.entry(),
		&from.traefik: traefikEntry(pinned.Traefik, traefikReleases),
	}
	for version, dir := range from.kubernetes {
		entries[dir] = kubernetesEntry(version, kubernetesReleases)
	}
	for version, dir := range from.etcd {
		entries[dir] = etcdAt(etcd, version).entry()
	}
	group, groupCtx := errgroup.WithContext(ctx)
	var packages string
	group.Go(func() (err error) {
		if from.rootfs, err = c.Ensure(groupCtx, rootfsEntry(pinned.Debian, pinned.Packages)); err == nil {
			packages, err = c.Ensure(groupCtx, repositoryEntry(pinned.Debian, from.rootfs, pinned.Installable))
		}
		return err
	})
	for dir, entry := range entries {
		group.Go(func() (err error) {
			*dir, err = c.Ensure(groupCtx, entry)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Set{}, err
	}

	if err := versions.readInstalled(from.rootfs); err != nil {
		return Set{}, err
	}
	artifacts, err := c.Ensure(ctx, artifactsEntry(from, versions))
	return Set{RootFS: from.rootfs, Packages: packages, Artifacts: artifacts, Versions: versions}, err
}

func readPins() (pins, error) {
	var pinned pins
	text, err := deploy.Files.ReadFile("lab/pins.json")
	if err != nil {
		return pinned, err
	}
	if err := json.Unmarshal(text, &pinned); err != nil {
		return pinned, fmt.Errorf("deploy/lab/pins.json: %w", err)
	}
	return pinned, nil
}
