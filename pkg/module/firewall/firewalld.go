package firewall

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	bus "github.com/godbus/dbus/v5"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/module/internal/tool"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const (
	firewalldBus     = "org.fedoraproject.FirewallD1"
	firewalldTimeout = 2 * time.Minute
	podNetworkUnit   = "hk-podnet.service"
	podNetworkDropIn = "/etc/systemd/system/" + podNetworkUnit + ".d/hakube-firewalld.conf"
	podNetworkOrder  = `# Managed by hakube. firewalld may flush iptables after systemd takes it for started, but before it answers.
[Unit]
After=firewalld.service
PartOf=firewalld.service

[Service]
ExecStartPre=-firewall-cmd --state
`
)

func firewalldRuns(ctx context.Context) (bool, error) {
	if tool.Find("/", "firewall-cmd") == "" || !systemd.Booted() {
		return false, nil
	}
	manager, err := systemd.Connect(ctx)
	if err != nil {
		return false, err
	}
	defer manager.Close()
	active, err := manager.Active(ctx, []string{"firewalld.service"})
	return len(active) > 0, err
}

// ask calls firewalld over D-Bus, which is a hundred times quicker than its command.
func ask(ctx context.Context, method string, args []any, results ...any) error {
	ctx, cancel := context.WithTimeout(ctx, firewalldTimeout)
	defer cancel()
	conn, err := bus.ConnectSystemBus(bus.WithContext(ctx))
	if err == nil {
		defer func() { _ = conn.Close() }()
		err = conn.Object(firewalldBus, "/org/fedoraproject/FirewallD1").CallWithContext(ctx, firewalldBus+"."+method, bus.FlagNoAutoStart, args...).Store(results...)
	}
	if err != nil {
		return fmt.Errorf("firewalld's %s: %w", method, err)
	}
	return nil
}

// liveStamp gives the stamp of our policy as firewalld has loaded it, or "".
func liveStamp(ctx context.Context) (string, error) {
	var policies []string
	if err := ask(ctx, "policy.getPolicies", nil, &policies); err != nil {
		return "", fmt.Errorf("%w; hakube needs firewalld 0.9 or later, or none", err)
	} else if !slices.Contains(policies, ownName) {
		return "", nil
	}
	var settings map[string]bus.Variant
	err := ask(ctx, "policy.getPolicySettings", []any{ownName}, &settings)
	stamp, _ := settings["description"].Value().(string)
	return stamp, err
}

// tellFirewalld reloads it only for new rules. A change of nodes goes into its sets as it runs.
func (w *work) tellFirewalld(ctx context.Context, env *state.Env, r *ruleset) error {
	live, err := liveStamp(ctx)
	if err != nil {
		return err
	}
	files, stamp := r.firewalldFiles()
	if r.pods.IsValid() {
		files[podNetworkDropIn] = podNetworkOrder
	}
	// By name, the sets come before the policies that use them.
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file, err := hostfile.Plan(env, hostfile.File{Path: path, Content: []byte(files[path]), Mode: new(schema.Mode(0o644)), MakeDirs: true})
		if err != nil {
			return err
		} else if file.Apply != nil {
			w.add(path, file.Changes, file.Apply)
		}
	}
	w.removeFirewalldFiles(files)
	if live != stamp {
		w.add("firewalld", "reloaded", reload)
		return nil
	}
	for _, group := range r.groups() {
		if err := w.fillSet(ctx, setName(group), r.sets[group]); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) fillSet(ctx context.Context, name string, addresses []netip.Addr) error {
	var have, missing []string
	if err := ask(ctx, "ipset.getEntries", []any{name}, &have); err != nil {
		return err
	}
	extra := map[string]bool{}
	for _, entry := range have {
		extra[entry] = true
	}
	for _, address := range addresses {
		if !extra[address.String()] {
			missing = append(missing, address.String())
		}
		delete(extra, address.String())
	}
	// Its setEntries would leave the set empty for a moment.
	edit := func(change, method string, entries []string) {
		if len(entries) == 0 {
			return
		}
		w.add(change+" firewalld's set "+name, value.Strings(entries), func(ctx context.Context) (err error) {
			for _, entry := range entries {
				err = errors.Join(err, ask(ctx, method, []any{name, entry}))
			}
			return err
		})
	}
	edit("added to", "ipset.addEntry", missing)
	edit("removed from", "ipset.removeEntry", slices.Sorted(maps.Keys(extra)))
	return nil
}

func (w *work) removeFirewalldFiles(keep map[string]string) {
	sets, _ := filepath.Glob(setPath("*")) // the pattern is sound
	for _, path := range append([]string{policyPath(ownName), policyPath(podPolicy)}, sets...) {
		if text, _ := os.ReadFile(path); keep[path] == "" && strings.HasPrefix(string(text), xmlStart) {
			w.remove(path)
		}
	}
	if _, err := os.Lstat(podNetworkDropIn); err == nil && keep[podNetworkDropIn] == "" {
		w.add(podNetworkDropIn, "removed", func(context.Context) error {
			err := os.Remove(podNetworkDropIn)
			_ = os.Remove(filepath.Dir(podNetworkDropIn)) // it stays if it holds more
			return err
		})
	}
}

func (w *work) leaveFirewalld(ctx context.Context, running bool) error {
	w.removeFirewalldFiles(nil)
	if !running {
		return nil
	}
	stamp, err := liveStamp(ctx)
	if stamp != "" {
		w.add("firewalld", "reloaded", reload)
	}
	return err
}

// reload also puts back the pod network's iptables rules, which older versions of firewalld flush.
func reload(ctx context.Context) error {
	if _, err := tool.Run(ctx, "firewall-cmd", "--check-config"); err != nil {
		return fmt.Errorf("it was not reloaded, since it refuses what is in %s: %w", firewalldFolder, err)
	}
	if err := ask(ctx, "reload", nil); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, firewalldTimeout)
	defer cancel()
	manager, err := systemd.Connect(ctx)
	if err != nil {
		return err
	}
	defer manager.Close()
	if file, err := manager.FileState(ctx, podNetworkUnit); err != nil || file != "enabled" {
		return err
	}
	if err := manager.ReloadManager(ctx); err != nil {
		return err
	}
	return manager.Do(ctx, systemd.Restart, podNetworkUnit)
}
