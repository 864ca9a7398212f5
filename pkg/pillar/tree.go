package pillar

import (
	"io"
	"io/fs"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// maxRead is more than any renderer takes, so that it is the renderer that refuses a larger file.
const maxRead = 32 << 20

// maskedTree is a pillar tree as one render sees it: with stand-ins for its
// ciphertexts, and without age in its "#!" lines.
type maskedTree struct {
	files fs.FS
	vault *Vault
	spare bool
	// encrypted and templated tell whether a ciphertext was read, and Jinja.
	encrypted, templated bool
}

// Readable gives the files of a pillar tree as a Renderer can read them.
func Readable(files fs.FS) fs.FS { return &maskedTree{files: files, vault: Keyless()} }

func (t *maskedTree) Stat(name string) (fs.FileInfo, error) {
	if t.files == nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return fs.Stat(t.files, name)
}

func (t *maskedTree) Open(name string) (fs.File, error) {
	info, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	file, err := t.files.Open(name)
	if err != nil || info.IsDir() {
		return file, err
	}
	defer func() { _ = file.Close() }()
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(file, maxRead)); err != nil {
		return nil, err
	}
	text, err := withoutAge(content.String())
	if err != nil {
		return nil, schema.Problem{At: value.Origin{File: name, Line: 1}, Message: err.Error()}
	}
	t.templated = t.templated || strings.Contains(text, "{{") || strings.Contains(text, "{%")
	return maskedFile{strings.NewReader(t.mask(text)), info}, nil
}

func (t *maskedTree) mask(text string) string {
	if !strings.Contains(text, armorBegin) {
		return text
	}
	t.encrypted = true
	return t.vault.disguise(text, t.spare)
}

// maskData copies data that an operator gave.
func (t *maskedTree) maskData(data *value.Dict) *value.Dict {
	data = data.Clone()
	walk(data, nil, func(l *leaf) {
		if text, ok := l.value.(string); ok {
			l.value = t.mask(text)
		}
	})
	return data
}

type maskedFile struct {
	*strings.Reader
	info fs.FileInfo
}

func (f maskedFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (maskedFile) Close() error                 { return nil }
