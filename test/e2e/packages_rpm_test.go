//go:build e2e && long

package e2e

import (
	"fmt"
	"testing"
)

// prepareRPM gives Debian's rpm, which keeps a database for each user, the one database that other systems have.
const prepareRPM = `
mkdir -p /etc/rpm /var/lib/rpm /etc/yum.repos.d /etc/dnf/vars
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros; ln -sfn /var/lib/rpm /root/.rpmdb
rpm --initdb; echo 12 >/etc/dnf/vars/releasever
cat >/usr/local/bin/build <<'END'
#!/bin/sh -e
printf 'Name: %s\nVersion: %s\nRelease: 1\nBuildArch: noarch\nSummary: test\nLicense: none\n%b\n%%description\ntest\n' $1 $2 "$3" >/tmp/test.spec
printf '%%install\nmkdir -p %%{buildroot}/usr/share/%s; echo %s >%%{buildroot}/usr/share/%s/version\n%%files\n/usr/share/%s\n' $1 $2 $1 $1 >>/tmp/test.spec
rpmbuild --quiet -bb --define '__os_install_post %{nil}' --define '_rpmdir /srv/built' /tmp/test.spec
rpmsign --addsign --define '_gpg_name good@lab.test' --define '__gpg /usr/bin/gpg' /srv/built/noarch/$1-$2-1.noarch.rpm </dev/null
END
cat >/usr/local/bin/publish <<'END'
#!/bin/sh -e
cd /srv/repo && cp /srv/built/noarch/hk-* . && rm -rf repodata
createrepo_c --quiet .
gpg --local-user good@lab.test --detach-sign --armor repodata/repomd.xml
END
# zypper cannot read a database that has no package.
sh -e /usr/local/bin/build base 1; rpm --install --nosignature /srv/built/noarch/base-1-1.noarch.rpm`

func rpmSystem(name, repo, folder string) packageSystem {
	return packageSystem{
		name: name, prepare: prepareRPM, repo: repo,
		installed: `rpm -qa --qf '%{NAME} %{VERSION}-%{RELEASE}\n' 'hk-*' | sort`,
		sources:   "cat " + folder + "/* 2>&1 || true",
		file:      "/srv/built/noarch/%s-%s-1.noarch.rpm",
	}
}

var (
	dnfSystem    = rpmSystem("dnf", "repo: {pkgrepo.%s: [baseurl: '%s', gpgcheck: 1, repo_gpgcheck: true, refresh: true, %s]}\n", "/etc/yum.repos.d")
	zypperSystem = rpmSystem("zypper", "repo: {pkgrepo.%s: [baseurl: '%s', gpgcheck: 1, gpgautoimport: true, %s]}\n", "/etc/zypp/repos.d")
)

// TestLongDnf runs the pkg states against dnf as Debian packages it.
func TestLongDnf(t *testing.T) {
	h := startPackageHost(t, "gnupg nginx rpm createrepo-c dnf dnf-plugins-core")
	// Debian bundles plugins that other systems install one by one. One of them adds a repository with no key.
	h.sh("find /usr/lib/python3/dist-packages/dnf-plugins -name '*.py' ! -name versionlock.py -delete")
	h.checkPackageSystem(dnfSystem)
	packageHost{h, dnfSystem}.checkSecondRepository("/var/lib/dnf/rpmdb_lock.pid", "name: hk-extra, version: 9")
}

// TestLongZypper runs the pkg states against zypper as Debian packages it.
func TestLongZypper(t *testing.T) {
	h := startPackageHost(t, "gnupg nginx rpm createrepo-c zypper")
	h.checkPackageSystem(zypperSystem)
	// zypper takes a signed repository's word for its packages.
	packageHost{h, zypperSystem}.checkSecondRepository("/run/zypp.pid", "sources: [hk-extra: /srv/more/hk-extra-9-1.noarch.rpm]")
}

// checkSecondRepository covers fromrepo, another process's lock, and a package with no signature, which unsigned names.
func (h packageHost) checkSecondRepository(lockFile, unsigned string) {
	h.sh(`build hk-extra 9; mkdir /srv/more; cd /srv/more; cp /srv/repo/hk-lib-1-* .; mv /srv/built/noarch/hk-extra-9-* .; rpmsign --delsign hk-extra-9-*
createrepo_c --quiet .; gpg --local-user good@lab.test --detach-sign --armor repodata/repomd.xml`)
	h.apply(h.repoSLS("good") + "more: {pkgrepo.managed: [baseurl: 'file:///srv/more', gpgcheck: true, gpgkey: 'file:///srv/test/good.asc']}")
	h.sh("systemd-run --unit other sh -c 'echo $$$$ >" + lockFile + "; sleep 5'")
	h.apply("hk-lib: {pkg.installed: [fromrepo: more]}")
	h.has("hk-lib 1-1")
	h.want("systemctl is-active other || true", "inactive")
	const sls = "s: {pkg.installed: [refresh: false, skip_verify: %t, %s]}"
	h.fails(fmt.Sprintf(sls, false, unsigned), "signed")
	h.apply(fmt.Sprintf(sls, true, unsigned) + "\nsome: {pkg.uptodate: [pkgs: [hk-lib], refresh: false]}")
	h.has("hk-extra 9-1", "hk-lib 2-1")
}
