//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hakube/hakube/test/labtest"
)

// packageSystem is what differs between the package managers. Every repository is signed.
type packageSystem struct {
	name string
	// prepare is a script that leaves /usr/local/bin/build NAME VERSION [FIELD: VALUE] and /usr/local/bin/publish.
	prepare string
	// repo declares the repository, given a state function, the URL of its folder and further arguments.
	repo string
	// installed lists the test's packages as the system's own tool does; sources prints the repositories' files.
	installed, sources string
	// file is the path of a built package, given its name and version.
	file string
}

// longName makes dnf wrap the rows of its tables.
const longName = "hk-kernel-with-a-name-that-is-longer-than-any-column-of-a-table-should-be"

const makeKeys = `
mkdir -p /srv/test /srv/repo /srv/built /var/lib/hkminion
for who in good other; do
	gpg --quiet --batch --passphrase '' --quick-generate-key $who@lab.test rsa2048 sign never
	gpg --armor --export $who@lab.test >/srv/test/$who.asc
done`

var aptSystem = packageSystem{
	name: "apt",
	prepare: `
rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*
cat >/usr/local/bin/build <<'END'
#!/bin/sh -e
mkdir -p /tmp/$1$2/DEBIAN /tmp/$1$2/usr/share/$1 && echo $2 >/tmp/$1$2/usr/share/$1/version
printf 'Package: %s\nVersion: %s-1\nArchitecture: all\nMaintainer: test\nDescription: test\n%b\n' $1 $2 "$3" | sed 's/^Requires/Depends/' | grep . >/tmp/$1$2/DEBIAN/control
dpkg-deb --build /tmp/$1$2 /srv/built/$1-$2.deb
END
cat >/usr/local/bin/publish <<'END'
#!/bin/sh -e
cd /srv/repo && cp /srv/built/hk-* . && rm -f InRelease
apt-ftparchive packages . >Packages
apt-ftparchive release . | gpg --local-user good@lab.test --clearsign >/tmp/InRelease && mv /tmp/InRelease .
END`,
	repo:      "repo: {pkgrepo.%s: [name: 'deb [signed-by=/etc/apt/keyrings/test.gpg] %s ./', file: /etc/apt/sources.list.d/test.sources, %s]}\n",
	installed: `dpkg-query -Wf '${db:Status-Status} ${Package} ${Version}\n' | sed -n 's/^installed \(hk-\)/\1/p'`,
	sources:   "cat /etc/apt/sources.list.d/* 2>&1 || true",
	file:      "/srv/built/%s-%s.deb",
}

// TestApt runs the pkg states against apt.
func TestApt(t *testing.T) {
	h := startPackageHost(t, "gnupg apt-utils nginx")
	h.checkPackageSystem(aptSystem)
	t.Run("sources", func(t *testing.T) { moduleHost{t, h.lab, h.name}.checkAptSources() })
}

func startPackageHost(t *testing.T, tools string) moduleHost {
	h := moduleHost{t, labtest.Start(t, "--bare", "--masters", "0", "--workers", "1"), "w1"}
	h.sh("mkdir -p /srv/test; echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/quick")
	h.apply(fmt.Sprintf("tools: {pkg.installed: [install_recommends: false, pkgs: [%s]]}", strings.ReplaceAll(tools, " ", ", ")))
	h.sh(makeKeys)
	// nginx stands in for a proxy: it serves its own files whichever host is asked for.
	h.write("/etc/nginx/conf.d/proxy.conf", "server { listen 127.0.0.1:3128; root /srv; }\n")
	h.sh("systemctl restart nginx")
	return h
}

// packageHost is a host with one package manager chosen.
type packageHost struct {
	moduleHost
	packageSystem
}

func (h moduleHost) checkPackageSystem(system packageSystem) {
	h.sh(system.prepare + `
chmod +x /usr/local/bin/build /usr/local/bin/publish
build hk-lib 1; build hk-extra 1; build hk-tool 1 'Provides: hk-virtual\nRecommends: hk-extra'; build loose 1 'Requires: hk-lib'
for version in 1.30 2.0; do build hk-app $version 'Requires: hk-lib'; done
publish
hkminion call --local grains.setval providers '{pkg: ` + system.name + `}'`)
	for _, part := range []struct {
		name  string
		check func(packageHost)
	}{
		{"repository", packageHost.checkRepository},
		{"versions", packageHost.checkVersions},
		{"holds", packageHost.checkHolds},
		{"upgrades", packageHost.checkUpgrades},
		{"choices", packageHost.checkChoices},
		{"quiet run", packageHost.checkQuietRun},
		{"removal", packageHost.checkRemoval},
		{"proxy", packageHost.checkProxy},
	} {
		h.t.Run(part.name, func(t *testing.T) { part.check(packageHost{moduleHost{t, h.lab, h.name}, system}) })
	}
}

func (h packageHost) has(want ...string) {
	h.t.Helper()
	h.want(h.installed, strings.Join(want, "\n"))
}

func (h packageHost) repoSLS(key string) string {
	return fmt.Sprintf(h.repo, "managed", "file:///srv/repo", "key_url: 'salt://"+key+".asc'")
}

func (h packageHost) checkRepository() {
	const install = "hk-lib: {pkg.installed: [require: [repo]]}"
	before := h.sh(h.sources)
	h.fails(h.repoSLS("other")+install, "left as it was")
	h.want(h.sources, before)
	h.converge(h.repoSLS("good")+install, h.sources+"; "+h.installed)
	h.has("hk-lib 1-1")
}

func (h packageHost) checkVersions() {
	h.converge("hk-app: {pkg.installed: [version: 1.30-1]}", h.installed)
	h.returns(`{"hk-app":"1.30-1","none":""}`, "pkg.version", "hk-app", "none")
	h.returns(`{"hk-app":"2.0-1","hk-lib":"","hk-tool":"1-1","none":""}`, "pkg.latest_version", "hk-app", "hk-lib", "hk-tool", "none", "refresh=false")
	h.apply("both: {pkg.installed: [refresh: false, pkgs: [hk-lib, hk-app: '>1.30-1, <3']]}")
	h.has("hk-app 2.0-1", "hk-lib 1-1")
	if h.apply("hk-app: {pkg.installed: [version: 1.30-1, allow_updates: true]}") != 0 {
		h.t.Error("allow_updates did not keep the newer version")
	}
	h.returns(`{"hk-app":{"old":"2.0-1","new":"1.30-1"}}`, "pkg.install", "hk-app", "version=1.*")
	h.fails("hk-app: {pkg.installed: [version: '9', refresh: false]}\nhk-none: {pkg.installed: [refresh: false]}",
		"no repository has hk-app 9; the newest on offer are 2.0-1, 1.30-1", "exit status")
}

func (h packageHost) checkHolds() {
	const holds = "hkminion call --local pkg.list_holds"
	h.converge("hk-app: pkg.held", holds)
	h.returns("{}", "pkg.upgrade", "refresh=false")
	h.fails("hk-app: {pkg.latest: [refresh: false]}", "is held at 1.30-1")
	h.apply("hk-app: {pkg.installed: [version: 2.0-1, update_holds: true, refresh: false]}")
	h.has("hk-app 2.0-1", "hk-lib 1-1")
	h.returns(`["hk-app"]`, "pkg.list_holds")
	h.converge("hk-app: pkg.unheld", holds)
}

func (h packageHost) checkUpgrades() {
	h.sh("build " + longName + " 6; build hk-lib 2; build hk-app 3.0 'Requires: " + longName + "'; publish")
	h.converge("hk-lib: pkg.latest", h.installed)
	h.has("hk-app 2.0-1", "hk-lib 2-1")
	h.returns(`{"hk-app":"3.0-1","`+longName+`":"6-1"}`, "pkg.list_upgrades")
	h.converge("all: {pkg.uptodate: [refresh: false]}", h.installed)
	h.has("hk-app 3.0-1", longName+" 6-1", "hk-lib 2-1")
}

func (h packageHost) checkChoices() {
	h.converge("hk-tool: {pkg.installed: [install_recommends: false, hold: true, cache_valid_time: 1h]}", h.installed)
	h.returns(`{"hk-extra":"","hk-tool":"1-1"}`, "pkg.version", "hk-extra", "hk-tool")
	h.returns(`{"hk-tool":{"old":"hold","new":"install"}}`, "pkg.unhold", "hk-tool")
	if h.apply("hk-virtual: pkg.installed") != 0 {
		h.t.Error("a virtual package is installed again")
	}
	h.sh("rm /usr/share/hk-tool/version")
	h.returns(`{"hk-tool":{"old":"1-1","new":"1-1"}}`, "pkg.install", "hk-tool", "reinstall=true", "install_recommends=false")
	h.want("cat /usr/share/hk-tool/version", "1")
	file := fmt.Sprintf(h.file, "loose", "1")
	h.fails("file: {pkg.installed: [refresh: false, sources: [wrong: "+file+"]]}", "holds the package loose")
	h.converge("file: {pkg.installed: [refresh: false, sources: [loose: "+file+"]]}", "ls /usr/share/loose 2>&1 || true")
}

// checkQuietRun counts the programs that a run starts when all is right.
func (h packageHost) checkQuietRun() {
	h.sh(`for program in apt-get apt-cache dpkg dnf zypper rpm; do
	printf '#!/bin/sh\necho ${0##*/} $1 >>/run/started; exec /usr/bin/${0##*/} "$@"\n' >/usr/local/sbin/$program; chmod +x /usr/local/sbin/$program
done; : >/run/started`)
	defer h.sh("cd /usr/local/sbin; rm apt-get apt-cache dpkg dnf zypper rpm")
	changed := h.apply(h.repoSLS("good") + "{% for i in range(5) %}\ns{{ i }}: {pkg.installed: [name: hk-app, version: '>=3']}\nr{{ i }}: pkg.removed\n{% endfor %}")
	want := "rpm --eval\nrpm --query"
	if h.packageSystem.name == "apt" {
		want = ""
	}
	if h.want("cat /run/started", want); changed != 0 {
		h.t.Errorf("%d states changed", changed)
	}
}

func (h packageHost) checkRemoval() {
	if h.apply("hk-tool: {pkg.removed: [version: 7*]}") != 0 {
		h.t.Error("another version was removed")
	}
	h.converge("gone: {pkg.purged: [pkgs: [hk-tool: 1-1, loose, hk-app, "+longName+"]]}", h.installed)
	h.returns(`{"hk-app":"","hk-tool":"","loose":""}`, "pkg.version", "hk-app", "hk-tool", "loose")
	h.converge(fmt.Sprintf(h.repo, "absent", "file:///srv/repo", "humanname: test"), h.sources)
}

func (h packageHost) checkProxy() {
	sls := fmt.Sprintf(h.repo, "managed", "http://repo.test/repo", "key_url: 'http://repo.test/test/good.asc'")
	h.apply(sls+"hk-extra: {pkg.installed: [require: [repo]]}", `pillar={"proxy": {"url": "http://127.0.0.1:3128"}}`)
	h.want("cat /usr/share/hk-extra/version", "1")
	h.apply(fmt.Sprintf(h.repo, "absent", "http://repo.test/repo", "humanname: test") + "all: {pkg.removed: [pkgs: [hk-extra, hk-lib]]}")
}

// checkAptSources covers one-line style, a key that is trusted for every source, and a release.
func (h moduleHost) checkAptSources() {
	const probe = "cat /etc/apt/sources.list 2>&1 || true; ls /etc/apt/trusted.gpg.d"
	h.sh(`cd /srv/repo; mkdir -p dists/next/main/binary-all
apt-ftparchive packages . >dists/next/main/binary-all/Packages
apt-ftparchive -o APT::FTPArchive::Release::Suite=next -o APT::FTPArchive::Release::Architectures=all -o APT::FTPArchive::Release::NotAutomatic=yes \
	release dists/next | gpg --local-user good@lab.test --clearsign >/tmp/InRelease; mv /tmp/InRelease dists/next`)
	const repo = "repo:\n  pkgrepo.%s:\n    - name: deb [arch=all] file:/srv/repo next main\n    - %s\n"
	key := "key_text: |\n        " + strings.ReplaceAll(h.sh("cat /srv/test/good.asc"), "\n", "\n        ")
	h.converge(fmt.Sprintf(repo, "managed", key), probe)
	h.want("cat /etc/apt/sources.list", "deb [arch=all] file:/srv/repo next main")
	h.apply("hk-lib: {pkg.installed: [version: 1-1]}")
	h.returns(`""`, "pkg.latest_version", "hk-lib")
	h.converge("hk-lib: {pkg.latest: [fromrepo: next]}", aptSystem.installed)
	h.converge(fmt.Sprintf(repo, "managed", "disabled: true"), probe)
	h.converge(fmt.Sprintf(repo, "absent", "humanname: next"), probe)
	h.want("cat /etc/apt/sources.list; ls /etc/apt/trusted.gpg.d | grep hakube || true", "")
}
