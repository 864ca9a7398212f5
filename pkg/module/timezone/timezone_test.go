package timezone

import (
	"os"
	"testing"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/state/statetest"
)

func TestSystem(t *testing.T) {
	m := statetest.New(t)
	m.Registry = state.NewRegistry(machine(m.Dir).module())
	for name, text := range map[string]string{"UTC": "TZif0", "Etc/UTC": "TZif0", "Asia/Tokyo": "TZif9", "leapseconds": "#"} {
		m.Write(zones+name, text, 0o644)
	}
	m.Write(localTime, "TZif0", 0o644)
	m.Write(zoneName, "Etc/UTC\n", 0o644)
	m.Apply("UTC: timezone.system\nAsia: timezone.system\nleapseconds: timezone.system\nNone/Such: timezone.system", "UTC=same Asia=failed leapseconds=failed None/Such=failed")
	m.Refuse("../../etc/passwd: timezone.system", "not the name of a time zone")

	m.Write("etc/adjtime", "0 0 0\n0\nLOCAL\n", 0o644)
	m.Write("bin/timedatectl", "#!/bin/sh\necho \"$@\" >@DIR@/etc/adjtime", 0o755)
	t.Setenv("PATH", m.Path("bin"))
	m.Apply("UTC: {timezone.system: [utc: false]}", "UTC=same")
	if got := m.Apply("Asia/Tokyo: timezone.system", "Asia/Tokyo=changed")[0].Changes; got != "{'timezone': 'Asia/Tokyo', 'utc': True}" {
		t.Errorf("changes: %s", got)
	}
	m.Apply("Asia/Tokyo: timezone.system", "Asia/Tokyo=same")
	m.WantFile(zoneName, "Asia/Tokyo\n")
	m.WantFile("etc/adjtime", "set-local-rtc false\n")
	if target, err := os.Readlink(m.Path(localTime)); target != "../usr/share/zoneinfo/Asia/Tokyo" {
		t.Errorf("the link leads to %q: %v", target, err)
	}
}
