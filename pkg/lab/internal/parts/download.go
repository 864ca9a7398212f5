package parts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/lab/internal/files"
)

const (
	downloadDeadline = 30 * time.Minute
	maxChecksumFile  = 64 << 10
	maxDownload      = 1 << 30
)

// download saves url as file, and checks it against the SHA-256 sum that its
// makers publish at sums.
func download(ctx context.Context, url, sums, file string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadDeadline)
	defer cancel()
	var published strings.Builder
	if err := get(ctx, sums, maxChecksumFile, func(body io.Reader) error {
		_, err := io.Copy(&published, body)
		return err
	}); err != nil {
		return err
	}
	hash := sha256.New()
	if err := get(ctx, url, maxDownload, func(body io.Reader) error {
		return files.WriteProgram(file, io.TeeReader(body, hash))
	}); err != nil {
		return err
	}
	want := publishedSum(published.String(), path.Base(url))
	if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want) {
		return fmt.Errorf("%s: its checksum is %s, but %.64q is published", url, got, want)
	}
	return nil
}

// publishedSum finds a file's sum in a list, or takes the only one there is.
func publishedSum(sums, name string) string {
	lines := strings.Split(strings.TrimSpace(sums), "\n")
	for _, line := range lines {
		if sum, file, _ := strings.Cut(line, " "); len(lines) == 1 || strings.TrimSpace(file) == name {
			return sum
		}
	}
	return ""
}

func get(ctx context.Context, url string, limit int64, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	if err := read(http.MaxBytesReader(nil, response.Body, limit)); err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	return nil
}
