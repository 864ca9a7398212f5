//go:build e2e && long

package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

const (
	registryPassword = `pa"ss\wörd 🔑`
	registryHash     = "$2b$04$11UgIbzMLckC.IQyl3S3GOA.Ut1c08r0nI/K4FblG80RdRXxVs7fi"
	mirrorPassword   = "the mirror's own"
)

// registryScript starts Debian's registry on port 5000, and gives it images that print their own name.
const registryScript = `
cd /etc/docker/registry
for name in registry mirror; do
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name-ca -keyout $name-ca.key -out $name-ca.crt
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name -keyout $name.key -out $name.crt -CA $name-ca.crt -CAkey $name-ca.key \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:10.77.0.10,IP:fd00:77::10
done
chmod a+r *
systemctl restart docker-registry nginx
url=https://10.77.0.10:5000/v2
send() { curl -fsS --cacert registry-ca.crt -H "Authorization: $login" "$@"; }
send --retry 30 --retry-connrefused --retry-delay 1 $url/
digest() { echo sha256:$(sha256sum <$1 | cut -d' ' -f1); }
part() { echo "{\"mediaType\": \"application/vnd.oci.image.$1\", \"digest\": \"$(digest $2)\", \"size\": $(stat -c%s $2)}"; }
for image in direct mirrored shared later; do
  echo $image >/note
  tar -chf layer /note /bin/cat $(ldd /bin/cat | grep -o '/[^ ]*')
  echo "{\"architecture\": \"$(dpkg --print-architecture)\", \"os\": \"linux\", \"config\": {\"Cmd\": [\"/bin/cat\", \"/note\"]},
    \"rootfs\": {\"type\": \"layers\", \"diff_ids\": [\"$(digest layer)\"]}}" >config
  for blob in layer config; do
    send -T $blob "$(send -X POST -w '%header{location}' $url/$image/blobs/uploads/)&digest=$(digest $blob)"
  done
  send -X PUT -H 'Content-Type: application/vnd.oci.image.manifest.v1+json' $url/$image/manifests/1 \
    -d "{\"schemaVersion\": 2, \"config\": $(part config.v1+json config), \"layers\": [$(part layer.v1.tar layer)]}"
done`

const registryConfig = `
version: 0.1
storage: {filesystem: {rootdirectory: /var/lib/docker-registry}}
http: {addr: ':5000', tls: {certificate: /etc/docker/registry/registry.crt, key: /etc/docker/registry/registry.key}}
auth: {htpasswd: {realm: lab, path: /etc/docker/registry/users}}
`

// mirrorsConfig puts three servers before the registry: one with no port and no password, one
// that wants a token, and one that asks for a password only to note what it is sent.
const mirrorsConfig = `
log_format logins '$http_authorization.';
proxy_set_header Authorization "%[1]s";
server {
  listen 443 ssl;
  ssl_certificate /etc/docker/registry/registry.crt; ssl_certificate_key /etc/docker/registry/registry.key;
  location / { proxy_pass https://10.77.0.10:5000; }
}
server {
  listen [::]:5001 ssl;
  ssl_certificate /etc/docker/registry/mirror.crt; ssl_certificate_key /etc/docker/registry/mirror.key;
  location /token {
    if ($request_method = POST) { return 404; }
    if ($http_authorization != "%[2]s") { return 401; }
    return 200 '{"token": "granted"}';
  }
  location /hub/v2/ {
    add_header WWW-Authenticate 'Bearer realm="https://[fd00:77::10]:5001/token",service="mirror"' always;
    if ($http_authorization != "Bearer granted") { return 401; }
    proxy_pass https://10.77.0.10:5000/v2/;
  }
}
server {
  listen 5002;
  access_log /var/log/nginx/curious.log logins;
  add_header WWW-Authenticate 'Basic realm="curious"' always;
  return 401;
}`

func basicLogin(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func (c cluster) startRegistry(t *testing.T) {
	t.Helper()
	c.aptInstall(t, "admin", "docker-registry nginx")
	c.Sh(t, "admin", "ip address add fd00:77::10/64 dev eth0 nodad")
	c.Sh(t, "m1", "ip address add fd00:77::11/64 dev eth0 nodad")
	c.WriteFile(t, "admin", "/etc/docker/registry/users", "me:"+registryHash+"\n")
	c.WriteFile(t, "admin", "/etc/docker/registry/config.yml", registryConfig)
	c.WriteFile(t, "admin", "/etc/nginx/conf.d/mirrors.conf", fmt.Sprintf(mirrorsConfig, basicLogin("me", registryPassword), basicLogin("robot", mirrorPassword)))
	c.Sh(t, "admin", "login='"+basicLogin("me", registryPassword)+"'"+registryScript)
}

// awaitPull runs a pod from an image, and waits for what it prints or why it cannot.
func (c cluster) awaitPull(t *testing.T, image, want string) {
	t.Helper()
	name := strings.TrimSuffix(image[strings.LastIndexByte(image, '/')+1:], ":1")
	c.Await(t, "the default service account", patience, func() error { return c.Run("kubectl", "get", "serviceaccount", "default").Err() })
	c.Kubectl(t, "run", name, "--image", image, "--restart", "Never")
	var outcome string
	c.Await(t, "the pod "+name, patience, func() error {
		status := c.Run("kubectl", "get", "pod", name, "-o", "jsonpath={.status.containerStatuses[0].state}").Stdout
		if outcome = status; strings.Contains(status, "terminated") {
			outcome = "printed " + c.Kubectl(t, "logs", name)
		} else if !strings.Contains(status, "failed to") {
			return fmt.Errorf("it is %s", status)
		}
		return nil
	})
	wantText(t, outcome, want)
}

func TestLongRegistries(t *testing.T) {
	c := startCluster(t, "m1", "--masters", "1", "--workers", "0")
	c.startRegistry(t)
	authority := func(name string) string { return c.Must(t, "admin", "cat", "/etc/docker/registry/"+name+"-ca.crt") }
	direct := fmt.Sprintf("  - {url: '10.77.0.10:5000', cert: %q, username: me, password: '%s'}\n", authority("registry"), registryPassword)
	mirrored := func(first string) string {
		return fmt.Sprintf("  - {url: unreachable.test, username: far, password: far away, mirrors: [%s{url: '[fd00:77::10]:5001/hub', cert: %q, username: robot, password: %q}]}\n",
			first, authority("mirror"), mirrorPassword)
	}
	c.WriteFile(t, "m1", "/etc/containerd/certs.d/own.test/ca.crt", "the machine's own")
	c.setPillar(t, "registries:\n"+direct+"  - {url: 'a.test:port'}\n")
	wantText(t, c.orch(t, 2, "run", "kubernetes").text, "test.sls:3: registries:1:url: must have a port")
	c.setPillar(t, "registries:\n"+direct+mirrored("'http://10.77.0.10:5002', "))
	said := c.converge(t).text

	t.Run("a private authority and a password", func(t *testing.T) { c.awaitPull(t, "10.77.0.10:5000/direct:1", "printed direct") })
	t.Run("the same with no port", func(t *testing.T) { c.awaitPull(t, "10.77.0.10/shared:1", "printed shared") })
	t.Run("mirrors in order", func(t *testing.T) {
		c.awaitPull(t, "unreachable.test/mirrored:1", "printed mirrored")
		wantSame(t, "the logins that the first mirror saw", "-.", c.Sh(t, "admin", "sort -u /var/log/nginx/curious.log"))
	})
	t.Run("a change of mirrors restarts nothing", func(t *testing.T) {
		c.wantConverged(t)
		before := c.processes(t, "m1")
		c.setPillar(t, "registries:\n"+direct+mirrored(""))
		wantSame(t, "changes", 1, c.converge(t).Changed)
		wantSame(t, "the daemons", before, c.processes(t, "m1"))
		wantSame(t, "the mode", "600", c.Sh(t, "m1", "stat -c%a /etc/hk/containerd/config.toml"))
	})
	t.Run("a removed entry's files go", func(t *testing.T) {
		c.setPillar(t, "")
		said += c.orch(t, 0, "run", "kubernetes", "--test").text + c.converge(t).text
		wantSame(t, "what is left", "/etc/containerd/certs.d/own.test", c.Sh(t, "m1", "grep -r auth /etc/hk/containerd || true; ls -d /etc/containerd/certs.d/* /etc/hk/registries 2>/dev/null || true"))
		c.awaitPull(t, "10.77.0.10:5000/later:1", "unknown authority")
	})
	said += c.Sh(t, "m1", "journalctl -o cat") + c.Sh(t, "admin", "journalctl -u hkmaster -o cat")
	for _, secret := range []string{registryPassword, mirrorPassword, basicLogin("me", registryPassword)[len("Basic "):]} {
		if strings.Contains(said, secret) {
			t.Errorf("%q is in a run's output or a journal", secret)
		}
	}
}
