package disk

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"

	"github.com/hakube/hakube/pkg/state/statetest"
)

// The disks here are files, which is also why requireFree refuses them.
func TestOnlyAnEmptyDiskOrOneFileSystemServes(t *testing.T) {
	const ext4Magic, ext4UUID, partitionEntry, bootMagic, swapHeader, swapMagic = 0x438, 0x468, 446, 510, 1024, 4086
	m := statetest.New(t)
	for want, marks := range map[string]map[int]string{
		"{ } <nil>":       nil,
		"{ext4 01000000-": {ext4Magic: "\x53\xef", ext4UUID: "\x01", 0x460: "\x40"},
		"it holds dos":    {partitionEntry: "\x00\x00\x00\x00\x83\x00\x00\x00\x00\x08\x00\x00\x00\x08", bootMagic: "\x55\xaa"},
		"it holds swap":   {swapHeader: "\x01\x00\x00\x00\xff", swapMagic: "SWAPSPACE2"},
	} {
		image := make([]byte, 4<<20)
		for offset, bytes := range marks {
			copy(image[offset:], bytes)
		}
		m.Write("disk", string(image), 0o600)
		statetest.Contains(t, strings.TrimSpace(fmt.Sprintln(probe(t.Context(), m.Path("disk")))), want)
	}
	statetest.Contains(t, fmt.Sprintln(probe(t.Context(), m.Path("missing"))), "No such file")
	statetest.Contains(t, fmt.Sprintln(format(t.Context(), m.Path("disk"), "ext4")), "is not a disk")
}

func TestMoving(t *testing.T) {
	const db = "io.containerd.metadata/meta.db"
	for _, c := range []struct{ name, here, onDisk, want, refusal string }{
		{"to an empty disk", db, "lost+found/x", "here", ""},
		{"a disk with containerd's data is taken as it is", "", db, "disk", ""},
		{"after a copy was cut short", db, db + " " + unfinished, "here", ""},
		{"after the folder was put aside", "", db + " " + unfinished, "disk", ""},
		{"both have data", db, db, "disk", "neither is given up"},
		{"the disk is someone else's", "", db + " photos/1.jpg", "disk", `such as "photos"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := statetest.New(t)
			for folder, names := range map[string]string{"here": c.here, "disk": c.onDisk} {
				for name := range strings.FieldsSeq(names) {
					m.Write(folder+"/"+name, folder, 0o600)
				}
			}
			move := move{folder: m.Path("here"), device: "/dev/x"}
			err := move.carry(t.Context(), m.Path("disk"))
			m.WantFile("disk/"+db, c.want)
			if c.refusal != "" {
				statetest.Contains(t, fmt.Sprint(err), c.refusal)
				return
			} else if err != nil || move.finish() != nil {
				t.Fatal(err)
			}
			for _, gone := range []string{"here/" + db, "here.hakube-moved", "disk/" + unfinished} {
				if _, err := os.Stat(m.Path(gone)); err == nil {
					t.Errorf("%s is left", gone)
				}
			}
		})
	}
}

func TestAContainersMountShowsTheFolderInUse(t *testing.T) {
	for m, want := range map[mountinfo.Info]bool{
		{Mountpoint: "/run/containerd/x/rootfs", VFSOptions: "rw,lowerdir=3/fs:2/fs,upperdir=/var/lib/containerd/s/4/fs"}: true,
		{Mountpoint: "/var/lib/containerd/tmpmounts/x"}:                                                                   true,
		{Mountpoint: "/var/lib/containerd"}:                                                                               false,
		{Mountpoint: "/x", VFSOptions: "upperdir=/var/lib/containerd2/s"}:                                                 false,
	} {
		if uses(&m, "/var/lib/containerd") != want {
			t.Errorf("%+v: want %t", m, want)
		}
	}
}
