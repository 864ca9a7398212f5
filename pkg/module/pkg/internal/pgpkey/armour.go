package pgpkey

import (
	"encoding/base64"
	"slices"
	"strings"
)

const (
	beginLine = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	endLine   = "-----END PGP PUBLIC KEY BLOCK-----"
)

// dearmour joins every block in text. It skips headers, and the checksum, which the standard has made optional.
func dearmour(text string) (data []byte, err error) {
	for _, block := range strings.Split(text, beginLine)[1:] {
		block, _, closed := strings.Cut(block, endLine)
		var encoded strings.Builder
		for line := range strings.Lines(block) {
			if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != 5 || line[0] != '=') {
				encoded.WriteString(line)
			}
		}
		if data, err = base64.StdEncoding.AppendDecode(data, []byte(encoded.String())); err != nil || !closed {
			return nil, errNoKey
		}
	}
	if len(data) == 0 {
		return nil, errNoKey
	}
	return data, nil
}

func armour(data []byte) string {
	const bytesPerLine = 48
	lines := []string{beginLine, ""}
	for chunk := range slices.Chunk(data, bytesPerLine) {
		lines = append(lines, base64.StdEncoding.EncodeToString(chunk))
	}
	sum := crc24(data)
	lines = append(lines, "="+base64.StdEncoding.EncodeToString([]byte{byte(sum >> 16), byte(sum >> 8), byte(sum)}), endLine, "")
	return strings.Join(lines, "\n")
}

// crc24 is the checksum on which rpm still insists.
func crc24(data []byte) uint32 {
	sum := uint32(0xB704CE)
	for _, b := range data {
		sum ^= uint32(b) << 16
		for range 8 {
			if sum <<= 1; sum&(1<<24) != 0 {
				sum ^= 0x1864CFB
			}
		}
	}
	return sum
}
