//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hakube/hakube/test/labtest"
)

// TestUpkeepStates runs the states for logins, jobs and the like, and looks at their effect through the real programs.
func TestUpkeepStates(t *testing.T) {
	h := moduleHost{t, labtest.Start(t, "--bare", "--masters", "0", "--workers", "1"), "w1"}
	h.sh("mkdir -p /srv/test /var/lib/hkminion; echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/quick")
	h.apply("tools: {pkg.installed: [install_recommends: false, pkgs: [cron, tzdata, openssh-server]]}\nssh: service.running")
	for _, part := range []struct {
		name  string
		check func(moduleHost)
	}{
		{"passwords", moduleHost.checkPasswords},
		{"authorized keys", moduleHost.checkAuthorizedKeys},
		{"known hosts", moduleHost.checkKnownHosts},
		{"cron", moduleHost.checkCron},
		{"time zone", moduleHost.checkTimeZone},
		{"alternatives", moduleHost.checkAlternatives},
		{"service functions", moduleHost.checkServiceFunctions},
		{"network functions", moduleHost.checkNetworkFunctions},
	} {
		t.Run(part.name, func(t *testing.T) { part.check(moduleHost{t, h.lab, h.name}) })
	}
}

func (h moduleHost) checkPasswords() {
	const probe = "grep ^pat: /etc/passwd /etc/shadow /etc/group || true"
	// su asks for the password only when it is not root that calls it.
	const login = "echo 'correct horse' | setpriv --reuid nobody --regid nogroup --clear-groups su pat -c id\\ -un 2>/dev/null || echo refused"
	const sls = "pat: {user.present: [shell: /bin/sh, groups: [pat, adm], password: correct horse, hash_password: true, %s]}"
	h.converge(fmt.Sprintf(sls, "fullname: Pat, workphone: 555, maxdays: 9000, inactdays: 5, date: 20000, expire: 40000"), probe)
	h.want("getent passwd pat | cut -d: -f5; getent shadow pat | cut -d: -f3-; "+login, "Pat,,555\n20000:0:9000:7:5:40000:\npat")
	h.converge(fmt.Sprintf(sls, "password_lock: true, expire: -1"), probe)
	h.want(login, "refused")
	h.converge(fmt.Sprintf(sls, "password_lock: false"), probe)
	if h.apply("pat: {user.present: [password: $6$other$hash, enforce_password: false]}") != 0 {
		h.t.Error("a password was replaced without enforce_password")
	}
	h.want(login, "pat")
	h.returns(`["adm","pat"]`, "user.list_groups", "pat")
	h.returns(`{"name":"adm","passwd":"x","gid":4,"members":["pat"]}`, "group.info", "adm")
	h.returns(`{}`, "user.info", "nobody-at-all")
	h.converge("twin: {user.present: [uid: 1000, unique: false, empty_password: true]}\ntwins: {group.present: [gid: 4, non_unique: true]}", "cat /etc/shadow")
	h.want("id -u twin; getent shadow twin | cut -d: -f1,2; getent group twins", "1000\ntwin:\ntwins:x:4:")
	h.apply("twin: {user.absent: [force: true]}")
}

func (h moduleHost) checkAuthorizedKeys() {
	h.apply("sam: {user.present: [shell: /bin/sh, password: '*']}")
	h.sh("cd /srv/test; for key in one two; do ssh-keygen -q -t ed25519 -N '' -C $key -f $key; done")
	const logins = "for key in one two; do ssh -F none -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null " +
		"-i /srv/test/$key sam@127.0.0.1 id -un 2>/dev/null || echo refused; done"
	one := strings.Fields(h.sh("cat /srv/test/one.pub"))[1]
	h.converge(one+": {ssh_auth.present: [user: sam]}\n"+
		`two: {ssh_auth.present: [user: sam, source: 'salt://two.pub', options: [no-pty, 'command="echo forced, really"']]}`, logins)
	h.want(logins+"; stat -c '%U %a' /home/sam/.ssh /home/sam/.ssh/*", "sam\nforced, really\nsam 700\nsam 600")
	h.converge("only: {ssh_auth.manage: [user: sam, ssh_keys: ['"+h.sh("cat /srv/test/two.pub")+"']]}", logins)
	h.want(logins, "refused\nsam")
	h.converge("two: {ssh_auth.absent: [user: sam, source: 'salt://two.pub']}", logins)

	// A link in the home leads to a folder of root's.
	h.sh("mkdir /srv/guarded; su sam -c 'rm -r ~/.ssh; ln -s /srv/guarded ~/.ssh'")
	h.fails(one+": {ssh_auth.present: [user: sam]}", "is a symbolic link")
	h.want("ls -A /srv/guarded; stat -c %U /srv/guarded; rm /home/sam/.ssh", "root")
}

func (h moduleHost) checkKnownHosts() {
	const trusted = "ssh -F none -o BatchMode=yes -o StrictHostKeyChecking=yes none@%s true 2>&1 | grep -c 'Permission denied' || true"
	fingerprint := strings.Fields(h.sh("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub"))[1]
	h.fails("127.0.0.1: {ssh_known_hosts.present: [fingerprint: 'SHA256:"+strings.Repeat("A", 43)+"']}", "showed no key of that type and fingerprint")
	h.converge("127.0.0.1: {ssh_known_hosts.present: [fingerprint: '"+fingerprint+"']}", fmt.Sprintf(trusted, "127.0.0.1"))
	h.want("cut -c-3 /etc/ssh/ssh_known_hosts; stat -c %a /etc/ssh/ssh_known_hosts", "|1|\n644")
	key := strings.Fields(h.sh("cat /etc/ssh/ssh_host_ecdsa_key.pub"))[1]
	h.converge("127.0.0.2: {ssh_known_hosts.present: [user: root, key: "+key+", hash_known_hosts: false]}", fmt.Sprintf(trusted, "127.0.0.2"))
	h.converge("127.0.0.1: ssh_known_hosts.absent", fmt.Sprintf(trusted, "127.0.0.1"))
}

func (h moduleHost) checkCron() {
	const probe = "crontab -u daemon -l 2>&1 || true"
	h.sh("echo '0 0 1 1 * echo mine' | crontab -u daemon -")
	h.converge(`
echo $WORD >/tmp/ran: {cron.present: [user: daemon, special: '@reboot', identifier: boot, comment: At boot]}
backup: {cron.present: [user: daemon, minute: random, hour: 3]}
WORD: {cron.env_present: [user: daemon, value: hello]}`, probe)
	// cron takes the lack of this file for a boot.
	h.sh("rm -f /run/crond.reboot; systemctl restart cron")
	h.await("grep -x hello /tmp/ran")
	h.fails("bad: {cron.present: [user: daemon, minute: 99]}", "bad minute")
	h.converge("x: {cron.absent: [user: daemon, identifier: boot]}\nbackup: {cron.absent: [user: daemon]}\nWORD: {cron.env_absent: [user: daemon]}", probe)
	h.want(probe, "0 0 1 1 * echo mine\n# Lines below here are managed by Salt, do not edit")
	h.write("/srv/test/crontab", "@daily echo {{ word }}")
	h.converge("salt://crontab: {cron.file: [template: jinja, context: {word: whole}]}", "crontab -l 2>&1 || true")
	h.want("crontab -l", "@daily echo whole")
}

func (h moduleHost) checkTimeZone() {
	h.converge("Asia/Kolkata: timezone.system", "date +%z")
	h.want("date +%z; cat /etc/timezone", "+0530\nAsia/Kolkata")
	h.returns(`"Asia/Kolkata"`, "timezone.get_zone")
	h.fails("Mars/Olympus: timezone.system", "there is no zone Mars/Olympus")
}

func (h moduleHost) checkAlternatives() {
	const probe = "readlink -f /usr/local/bin/answer; update-alternatives --query answer 2>&1 || true"
	const install = "'%[1]s': {alternatives.install: [name: answer, link: /usr/local/bin/answer, path: /usr/bin/%[1]s, priority: %[2]d]}\n"
	for _, step := range [][2]string{
		{fmt.Sprintf(install, "yes", 1) + fmt.Sprintf(install, "tty", 2), "/usr/bin/tty"},
		{"answer: {alternatives.set: [path: /usr/bin/yes]}", "/usr/bin/yes"},
		{"answer: alternatives.auto", "/usr/bin/tty"},
		{"answer: {alternatives.remove: [path: /usr/bin/tty]}", "/usr/bin/yes"},
		{"answer: {alternatives.remove: [path: /usr/bin/yes]}", "/usr/local/bin/answer"},
	} {
		h.converge(step[0], probe)
		h.want("readlink -f /usr/local/bin/answer", step[1])
	}
}

func (h moduleHost) checkServiceFunctions() {
	h.write("/usr/lib/systemd/system/idle.service", "[Service]\nExecStart=sleep 1000\n[Install]\nWantedBy=multi-user.target\n")
	for _, step := range [][2]string{
		{"service.available idle", "true"}, {"service.missing none", "true"}, {"service.enabled idle", "false"},
		{"service.enable idle", "true"}, {"service.disabled idle", "false"}, {"service.systemctl_reload", "true"},
		{"service.force_reload idle", "true"}, {"service.status idle", "true"}, {"service.mask idle runtime=true", "true"},
		{"service.masked idle", "false"}, {"service.masked idle runtime=true", "true"}, {"service.mask idle", "true"},
	} {
		h.returns(step[1], strings.Fields(step[0])...)
	}
	const file = "systemctl is-enabled idle || true"
	h.converge("idle: service.unmasked", file)
	h.converge("idle: {service.unmasked: [runtime: true]}", file)
	h.want(file, "enabled")
	for _, list := range []string{"get_all", "get_enabled", "get_running"} {
		h.sh("hkminion call --local --out json service." + list + ` | grep '"idle"'`)
	}
	const process = "systemctl show -P MainPID idle"
	before := h.sh(process)
	if h.apply("idle: {service.mod_watch: [sfun: running, reload: true, force: true]}"); h.sh(process) == before {
		h.t.Error("mod_watch did not restart the unit")
	}
}

func (h moduleHost) checkNetworkFunctions() {
	for words, want := range map[string]string{
		"interface_ip eth0":      `"10.77.0.11"`,
		"hw_addr eth0":           `"` + h.sh("cat /sys/class/net/eth0/address") + `"`,
		"subnets":                `["10.77.0.0/24"]`,
		"in_subnet 10.77.0.0/16": "true",
		"get_route 10.77.0.99":   `{"destination":"10.77.0.99","gateway":null,"interface":"eth0","source":"10.77.0.11"}`,
		"default_route inet":     `[{"addr_family":"inet","destination":"0.0.0.0","gateway":"10.77.0.1","netmask":"0.0.0.0","flags":"UG","interface":"eth0"}]`,
	} {
		h.returns(want, strings.Fields("network."+words)...)
	}
}
