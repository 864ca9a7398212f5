// Package textfile reads a file however an editor has saved it.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"
)

// MaxSize leaves room for Terraform's description of some thousand machines.
const MaxSize = 64 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read gives UTF-8 with no byte order mark, whose lines end in "\n".
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	switch text := string(data); {
	case err != nil:
		return "", err
	case len(data) > MaxSize:
		return "", fmt.Errorf("%s: it is larger than %d MiB", path, MaxSize>>20)
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return "", fmt.Errorf("%s: it is UTF-16; save it as UTF-8", path)
	}
	text, number := lineEnds.Replace(strings.TrimPrefix(string(data), "\ufeff")), 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("%s:%d: it is not UTF-8 text; save it as UTF-8", path, number)
		}
	}
	return text, nil
}
