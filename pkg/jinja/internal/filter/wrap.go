package filter

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
)

// wrapper breaks a paragraph into lines as Python's textwrap does.
type wrapper struct {
	width             int
	cutWords, hyphens bool
}

func wordWrap(c *py.Call, v Value) Value {
	w := wrapper{width: c.IntOr("width", 79), cutWords: c.Flag("break_long_words", true)}
	lineBreak := c.TextOr("wrapstring", "\n")
	w.hyphens = c.Flag("break_on_hyphens", true)
	if w.width < 1 {
		c.Fail("width must be positive")
	}
	b := c.Builder()
	for i, paragraph := range c.Lines(c.Str(v), false) {
		if c.Step(len(paragraph)); i > 0 {
			b.Add(lineBreak)
		}
		for j, line := range w.lines(w.chunks([]rune(paragraph))) {
			if j > 0 {
				b.Add(lineBreak)
			}
			b.Add(line)
		}
	}
	return b.String()
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' }

// chunks cuts text into words, runs of blanks and, with hyphens, the parts of compound words.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	letter := func(i int) bool { return 0 <= i && i < len(text) && (unicode.IsLetter(text[i]) || text[i] == '_') }
	// joins tells whether the letter at i has another beyond it, next to it or across a hyphen.
	joins := func(i, step int) bool {
		return letter(i) && (letter(i+step) || letter(i+2*step) && text[i+step] == '-')
	}
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isBlank(text[i]) != isBlank(text[i-1]) || w.hyphens && text[i-1] == '-' && joins(i-2, -1) && joins(i, 1) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

func (w wrapper) lines(chunks [][]rune) (lines []string) {
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlank(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line []rune
		for len(chunks) > 0 && len(line)+len(chunks[0]) <= w.width {
			line, chunks = append(line, chunks[0]...), chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			n := w.fitting(chunks[0], w.width-len(line))
			if line, chunks[0] = append(line, chunks[0][:n]...), chunks[0][n:]; len(chunks[0]) == 0 {
				chunks = chunks[1:]
			}
		}
		if text := strings.TrimRightFunc(string(line), isBlank); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

// fitting tells how much of a word that is longer than any line goes on one with this much room.
func (w wrapper) fitting(word []rune, room int) int {
	switch {
	case !w.cutWords && room == w.width:
		return len(word)
	case !w.cutWords:
		return 0
	}
	for end := room; w.hyphens && end > 1; end-- {
		if word[end-1] == '-' {
			if slices.ContainsFunc(word[:end], func(r rune) bool { return r != '-' }) {
				return end
			}
			break
		}
	}
	return room
}
