package hkmaster

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/internal/lint"
)

func runLint(t *testing.T, roots []string, pillarRoots ...string) []lint.Finding {
	t.Helper()
	samples, err := sampleMachines("minion", "")
	if err != nil {
		t.Fatal(err)
	}
	report, err := lint.Run(lintInput(roots, pillarRoots, samples))
	if err != nil {
		t.Fatal(err)
	}
	return report.Findings
}

func TestTheBuiltInStatesPassLint(t *testing.T) {
	for _, f := range runLint(t, []string{"../../../states", "../../../orch"}) {
		if f.Severity == lint.Error {
			t.Errorf("%s:%d: %s", f.File, f.Line, f.Message)
		}
	}
}

// unpack writes the files of an archive into a new working folder.
func unpack(t *testing.T, archive string) map[string]string {
	text, err := os.ReadFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	files := map[string]string{}
	for _, part := range strings.Split(string(text), "\n-- ")[1:] {
		name, content, _ := strings.Cut(part, " --\n")
		files[name] = content
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content+"\n"), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestLintFindsWhatIsPlantedAndNoMore(t *testing.T) {
	files := unpack(t, "testdata/lint.txtar")
	findings := runLint(t, []string{"states"}, "pillar")
	planted := regexp.MustCompile(`# (error|note): (.*)$`)
	for name, text := range files {
		for i, line := range strings.Split(text, "\n") {
			want := planted.FindStringSubmatch(line)
			if want == nil {
				continue
			}
			found := slices.IndexFunc(findings, func(f lint.Finding) bool {
				return f.File == name && max(f.Line, 1) == i+1 && string(f.Severity) == want[1] && strings.Contains(f.Message, want[2])
			})
			if found < 0 {
				t.Errorf("missed %s:%d: %s", name, i+1, want[0])
			} else {
				findings = slices.Delete(findings, found, found+1)
			}
		}
	}
	for _, f := range findings {
		t.Errorf("unexpected %s:%d: %s: %s", f.File, f.Line, f.Severity, f.Message)
	}
	if _, err := os.Stat("ran"); err == nil {
		t.Error("lint ran a command")
	}
}
