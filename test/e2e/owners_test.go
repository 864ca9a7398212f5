//go:build e2e

package e2e

import (
	"testing"

	"github.com/hakube/hakube/test/labtest"
)

// TestOtherUsers runs commands as another user, and gives files to one.
func TestOtherUsers(t *testing.T) {
	l := labtest.Start(t, "--bare", "--masters", "0", "--workers", "1")
	h := moduleHost{t, l, "w1"}
	h.sh(`useradd -m ann; groupadd crew; mkdir -p /srv/test/app; echo x >/srv/test/app/f; tar -C /srv/test -cf /srv/test/app.tar app`)
	h.write("/srv/test/who.sh", "id -un > script\n")
	h.write("/srv/test/owners.sls", `
command: {cmd.run: [name: 'echo $(id -un) $(id -gn) > command', runas: ann, group: crew, creates: /home/ann/command]}
script: {cmd.script: [source: 'salt://who.sh', runas: ann, creates: /home/ann/script]}
call: {module.run: [name: cmd.run, cmd: id -un > call, runas: ann, unless: test -e call]}
~ann/link: {file.symlink: [target: call, inherit_user_and_group: true]}
/opt/owned: {archive.extracted: [source: 'salt://app.tar', user: ann, group: crew]}
`)
	apply := func() {
		t.Helper()
		if r := h.call("state.apply", "owners"); r.Status != 0 {
			t.Errorf("%+v", r)
		}
	}
	apply()
	h.want("cd /home/ann; cat command script call; stat -c %U link", "ann crew\nann\nann\nann")
	h.sh("chown root /opt/owned/app/f")
	apply()
	h.want("stat -c %U:%G /opt/owned/app /opt/owned/app/f", "ann:crew\nann:crew")
}
