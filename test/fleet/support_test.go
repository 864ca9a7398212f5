package fleet

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/test/hktest"
)

func unpackBundle(t *testing.T, path string) map[string]string {
	t.Helper()
	file, files := must(os.Open(path)), map[string]string{}
	defer func() { _ = file.Close() }()
	equal(t, "the bundle's mode", must(file.Stat()).Mode(), 0o600)
	for archive := tar.NewReader(must(gzip.NewReader(file))); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		hktest.Check(t, err)
		files[strings.TrimPrefix(header.Name, "hakube-support/")] = string(must(io.ReadAll(archive)))
	}
}

func TestAMarkerSecretIsInNoMetricAuditEntryOrBundle(t *testing.T) {
	t.Parallel()
	const secret = "marker-5d90ab"
	m := hktest.NewMaster(t)
	// This stands in for journalctl. The lab's test has real journals.
	m.Write("bin/journalctl", "#!/bin/sh\ncase $1 in --unit=hkm*|--unit=etcd) cat $DIR/journal;; esac\n")
	hktest.Check(t, os.Chmod(m.Path("bin/journalctl"), 0o755))
	path := "PATH=" + m.Path("bin") + ":" + os.Getenv("PATH")
	scrape := serveWith(t, m, path)
	minionWith(t, m, "a", path)
	spreadMarker(m, secret)
	minionWith(t, m, "gone", path).Stop()

	// A service has logged the secret, one that has since been replaced, another minion's that is encrypted, one of --pillar, and a token.
	encrypted, token := m.Pipe("sealed-31f0", "secret", "encrypt", "--key", "motto"), m.Token()
	m.Write("pillar/top.sls", "base: {'*': [common], gone: [own]}")
	m.Write("pillar/own.sls", encrypted)
	m.Write("pillar/common.sls", "db_password: successor-88c2")
	secrets := []string{secret, "successor-88c2", "sealed-31f0", "only-once-42", token[13:39]}
	m.Write("journal", "starting\nwith "+strings.Join(secrets[:4], " and ")+"\nand "+token+"\n")

	m.Must("support-bundle", m.Path("b.tar.gz")).Exits(0, "without nodes/gone: it is not connected")
	files := unpackBundle(t, m.Path("b.tar.gz"))
	equal(t, "files", slices.Sorted(maps.Keys(files)), []string{
		"manifest.json", "master/hkmaster.log", "nodes/a/etcd.log", "nodes/a/hkminion.log", "run.json", "status.json",
	})
	equal(t, "a log", files["nodes/a/etcd.log"], "starting\nwith <redacted> and <redacted> and <redacted> and <redacted>\nand <redacted>\n")
	hktest.Check(t, errors.Join(hktest.Contains(files["run.json"], "spread", "exit 1"), hktest.Contains(files["manifest.json"], "nodes/gone")))
	equal(t, "status is JSON", json.Valid([]byte(files["status.json"])), true)

	files["metrics"], files["audit"] = scrape(), m.Must("audit", "--out", "json").Exits(0, "cmd.run", "spread").Stdout
	for _, path := range must(filepath.Glob(filepath.Join(m.DataDir, "audit", "*"))) {
		files["audit"] += string(must(os.ReadFile(path)))
	}
	for name, text := range files {
		if slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(text, s) }) || name != "run.json" && strings.Contains(text, unmarked) {
			t.Errorf("%s has a secret:\n%s", name, text)
		}
	}

	m.Run("support-bundle", m.Path("b.tar.gz")).Exits(2, "exists")
	m.Run("support-bundle", m.Path("c.tar.gz"), "--run", "9").Exits(2, "no run")
	m.Run("support-bundle", m.Path("c.tar.gz"), "--nodes", "nobody").Exits(3)
	m.Write("pillar/common.sls", "db_password: [")
	m.Must("support-bundle", m.Path("c.tar.gz")).Exits(0, "without nodes/a: withheld", "without master/hkmaster.log: withheld")
}

func TestABundleMasksTheSecretOfARunThatWasPruned(t *testing.T) {
	t.Parallel()
	m := hktest.NewMaster(t)
	m.Write("bin/journalctl", "#!/bin/sh\necho with only-once-42\n")
	hktest.Check(t, os.Chmod(m.Path("bin/journalctl"), 0o755))
	m.Process = hktest.Start(t, []string{"HK_DATA_DIR=" + m.DataDir, "PATH=" + m.Path("bin") + ":" + os.Getenv("PATH")}, "hkmaster",
		"serve", "--listen", m.Address, "--nats-listen", m.BusAddress, "--file-root", m.Path("states"), "--keep-runs", "1")
	m.AwaitLog("msg=serving")
	m.Write("states/orch/x.sls", "a: test.nop")
	m.Must("orch", "run", "x", "--pillar", "{db_password: only-once-42}")
	m.Must("orch", "run", "x")
	awaitRuns(t, m, "2:succeeded")
	m.Must("support-bundle", m.Path("b.tar.gz"))
	equal(t, "the log", unpackBundle(t, m.Path("b.tar.gz"))["master/hkmaster.log"], "with <redacted>\n")
}
