package mount

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"

	"github.com/hakube/hakube/pkg/state/statetest"
)

// fake is one mount point. As a kernel does, it shows few of the options that it is given.
type fake struct {
	*statetest.Minion
	t     *testing.T
	live  *mountinfo.Info
	calls []string
}

func newFake(t *testing.T) *fake {
	f := &fake{t: t}
	f.Minion = statetest.New(t, kernel{func(string) (*mountinfo.Info, error) { return f.live, nil }, f.run}.module())
	return f
}

func (f *fake) run(_ context.Context, _, program string, args ...string) error {
	if program == "umount" {
		f.live, f.calls = nil, append(f.calls, program)
		return nil
	}
	kind, options, device := args[1], args[3], args[5]
	if f.calls = append(f.calls, "mount "+options); strings.Contains(options, "bogus") {
		return errors.New("bad option")
	}
	shown := slices.DeleteFunc(split(options), func(option string) bool { return flags[option] == "" })
	f.live = &mountinfo.Info{Source: device, FSType: kind, Options: strings.Join(shown, ",")}
	return nil
}

// want applies a state, and then wants a second run to do nothing.
func (f *fake) want(function, args, outcome string, calls ...string) statetest.Result {
	f.t.Helper()
	text := `m: {mount.` + function + `: [name: "@DIR@/m/", config: "@DIR@/fstab", ` + args + `]}`
	f.calls = nil
	if outcome == "changed" {
		f.Apply(text, "m=would", "test=true")
	}
	run := f.Apply(text, "m="+outcome)
	if outcome != "failed" {
		f.Apply(text, "m=same")
	}
	if !slices.Equal(f.calls, calls) {
		f.t.Errorf("%s: ran %q, want %q", args, f.calls, calls)
	}
	return run[0]
}

func TestAMountsLife(t *testing.T) {
	const tmpfs = "device: tmpfs, fstype: tmpfs, "
	f := newFake(t)
	f.Write("fstab", "# mine\ntmpfs /other tmpfs defaults\n", 0o644)
	table := func(rest string) {
		f.WantFile("fstab", "# mine\ntmpfs /other tmpfs defaults\n"+strings.ReplaceAll(rest, "@", f.Path("m")))
	}

	statetest.Contains(t, f.want("mounted", tmpfs, "failed").Comment, "set mkmnt")
	f.want("mounted", tmpfs+"mkmnt: true, opts: bogus", "failed", "mount bogus")
	table("")
	first := f.want("mounted", tmpfs+"opts: [size=1m, 'noexec,noatime']", "changed", "mount size=1m,noexec,noatime")
	statetest.Contains(t, first.Changes, "'mount': True", "'persist': 'new'")
	f.want("mounted", tmpfs+"opts: 'nofail,noexec,noatime,size=1024k', pass_num: 2", "changed")
	table("tmpfs @ tmpfs nofail,noexec,noatime,size=1024k 0 2\n")
	f.want("mounted", tmpfs+"opts: 'size=1m,ro'", "changed", "mount remount,relatime,size=1m,ro")
	f.live.Options = "rw"
	f.want("mounted", tmpfs+"opts: 'size=1m,ro'", "changed", "mount remount,size=1m,ro")
	f.want("mounted", tmpfs+"opts: 'size=1m,ro,huge=never', hidden_opts: huge=never, persist: false", "same")
	f.want("mounted", "device: 'a:/x', fstype: nfs, opts: vers=4", "changed", "umount", "mount vers=4")
	f.want("mounted", "device: 'a:/x/', fstype: nfs, opts: vers=3", "changed", "umount", "mount vers=3")
	f.want("mounted", "device: 'b,a:/x', fstype: nfs, opts: vers=3, device_name_regex: '(a|b):/x'", "changed")
	table("b,a:/x @ nfs vers=3 0 0\n")
	f.want("mounted", "device: '@DIR@/no-such-disk', fstype: ext4", "failed")

	f.want("unmounted", "device: 'c:/x', persist: true", "same")
	f.want("unmounted", "", "changed", "umount")
	statetest.Contains(t, f.want("unmounted", "persist: true", "changed").Changes, "'persist': 'purged'")
	table("")
}

func TestWhatOthersMountedIsLeftIfItFits(t *testing.T) {
	f := newFake(t)
	f.Write("m/file", "", 0o644)
	f.live = &mountinfo.Info{Source: "shm", FSType: "tmpfs", Options: "rw,nosuid", VFSOptions: "rw,size=2097152k,mode=700"}
	f.want("mounted", "device: none, fstype: tmpfs, opts: 'size=2G,mode=0700,x-systemd.automount', persist: false", "same")
	f.Write("fstab", "none @DIR@/m tmpfs size=50%\n", 0o644)
	f.want("mounted", "device: none, fstype: tmpfs, opts: size=50%", "same")
	f.want("mounted", "device: none, fstype: tmpfs, opts: size=60%", "changed", "mount remount,rw,size=60%")
}

func TestWhichLineIsReplaced(t *testing.T) {
	for matchOn, want := range map[string]string{"auto": "", "name": "/dev/x /old ext4 defaults\n", "[device, fstype]": ""} {
		f := newFake(t)
		f.Write("fstab", "/dev/x /old ext4 defaults\n", 0o644)
		f.want("mounted", "device: /dev/x, fstype: ext4, mount: false, match_on: "+matchOn, "changed")
		f.WantFile("fstab", want+"/dev/x "+f.Path("m")+" ext4 defaults 0 0\n")
	}
	newFake(t).Refuse("m: {mount.mounted: [device: x, fstype: y, match_on: point, device_name_regex: '(']}", "not an absolute path", "match_on must", "device_name_regex")
}
