package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/test/hktest"
)

const siteStates = `{% for name, site in pillar.sites.items() %}
@OUT@/{{ name }}.conf:
  file.managed:
    - source: salt://sites/site.conf.jinja
    - template: jinja
    - mode: '0644'
    - context:
        site_name: {{ name }}
        port: {{ site.port }}
{% endfor %}
`

const siteTemplate = `# {{ site_name }} on {{ grains.id }}
server {
  listen {{ port }};
  server_name {{ site_name }}.{{ salt['pillar.get']('domain', 'test') }};
{%- for path in pillar.sites[site_name].paths %}
  location /{{ path }} { root /srv/{{ site_name | upper }}/{{ loop.index }}; }
{%- endfor %}
}
`

// BenchmarkStates times whole commands that apply templated file.managed states: into an empty folder, and again with
// nothing to change. If salt-call is on PATH, Salt does the same work, and must write the same files.
func BenchmarkStates(b *testing.B) {
	for b.Loop() {
		small, large := newSites(b, 200), newSites(b, 2000)
		const rounds = 9
		ours, scaled := small.measure(small.hkminion, rounds), large.measure(large.hkminion, rounds)
		ours.report(b, "200")
		scaled.report(b, "2000")
		scaled.compare(b, "2000/200", ours)
		if _, err := exec.LookPath("salt-call"); err != nil {
			b.Log("salt-call is not on PATH, so there is no comparison")
			continue
		}
		written := small.files()
		salt := small.measure(small.saltCall, 1)
		if !maps.Equal(written, small.files()) {
			b.Fatal("Salt wrote other files")
		}
		salt.report(b, "salt")
		salt.compare(b, "salt/200", ours)
	}
	b.ReportMetric(0, "ns/op")
}

// sites is a state tree and a pillar that make one file for each of count sites.
type sites struct {
	b     *testing.B
	dir   string
	count int
}

func newSites(b *testing.B, count int) sites {
	s := sites{b, b.TempDir(), count}
	var pillar strings.Builder
	pillar.WriteString("domain: example.org\nsites:\n")
	for i := range count {
		fmt.Fprintf(&pillar, "  site%d: {port: %d, paths: [api, static, v%d]}\n", i, 8000+i, i)
	}
	for name, text := range map[string]string{
		"states/sites/init.sls":        strings.ReplaceAll(siteStates, "@OUT@", s.path("out")),
		"states/sites/site.conf.jinja": siteTemplate,
		"pillar/top.sls":               "base:\n  '*': [sites]\n",
		"pillar/sites.sls":             pillar.String(),
		"salt/minion":                  "root_dir: " + s.path("salt") + "\nenable_fqdns_grains: false\nmetadata_server_grains: false\n",
	} {
		hktest.Check(b, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
		hktest.Check(b, os.WriteFile(s.path(name), []byte(text), 0o644))
	}
	hktest.Check(b, os.Mkdir(s.path("data"), 0o700))
	hktest.Check(b, os.Mkdir(s.path("out"), 0o755))
	return s
}

func (s sites) path(name string) string { return filepath.Join(s.dir, name) }

func (s sites) arguments() []string {
	return []string{"--local", "--file-root", s.path("states"), "--pillar-root", s.path("pillar"), "--id", "web1",
		"--out", "json", "state.apply", "sites"}
}

func (s sites) hkminion() string {
	return hktest.Start(s.b, nil, "hkminion", append([]string{"call", "--data-dir", s.path("data")}, s.arguments()...)...).
		Wait().Exits(0).Stdout
}

func (s sites) saltCall() string {
	output, err := exec.CommandContext(s.b.Context(), "salt-call", append([]string{"-c", s.path("salt")}, s.arguments()...)...).Output()
	hktest.Check(s.b, err)
	return string(output)
}

// timing holds the medians of a first run and of one with nothing to change.
type timing struct{ first, again time.Duration }

func (s sites) measure(apply func() string, rounds int) timing {
	var first, again []time.Duration
	for range rounds {
		// Not deleted: ext4 with no journal searches past every inode that was freed lately, for each new file.
		hktest.Check(s.b, os.Rename(s.path("out"), filepath.Join(s.b.TempDir(), "out")))
		hktest.Check(s.b, os.Mkdir(s.path("out"), 0o755))
		first = append(first, s.timed(apply, true))
		again = append(again, s.timed(apply, false))
	}
	slices.Sort(first)
	slices.Sort(again)
	return timing{first[rounds/2], again[rounds/2]}
}

func (s sites) timed(apply func() string, changes bool) time.Duration {
	started := time.Now()
	output := apply()
	took := time.Since(started)
	type result struct {
		Result  bool
		Changes map[string]any
	}
	var printed struct{ Local map[string]result }
	hktest.Check(s.b, json.Unmarshal([]byte(output), &printed))
	results := printed.Local
	if len(results) != s.count {
		s.b.Fatalf("%d states ran, not %d", len(results), s.count)
	}
	for key, r := range results {
		if !r.Result || len(r.Changes) > 0 != changes {
			s.b.Fatalf("%s: %+v", key, r)
		}
	}
	return took
}

// files gives the mode and text of each file that was written.
func (s sites) files() map[string]string {
	entries, err := os.ReadDir(s.path("out"))
	hktest.Check(s.b, err)
	files := map[string]string{}
	for _, entry := range entries {
		info, err := entry.Info()
		hktest.Check(s.b, err)
		text, err := os.ReadFile(s.path("out/" + entry.Name()))
		hktest.Check(s.b, err)
		files[entry.Name()] = fmt.Sprintln(info.Mode(), string(text))
	}
	return files
}

func (t timing) report(b *testing.B, name string) {
	b.ReportMetric(t.first.Seconds()*1000, name+"-first-ms")
	b.ReportMetric(t.again.Seconds()*1000, name+"-again-ms")
}

func (t timing) compare(b *testing.B, name string, base timing) {
	b.ReportMetric(float64(t.first)/float64(base.first), name+"-first")
	b.ReportMetric(float64(t.again)/float64(base.again), name+"-again")
}
