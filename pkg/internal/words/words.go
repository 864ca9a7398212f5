// Package words splits text as a shell does, by spaces, quotes and backslashes, and expands nothing.
package words

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The ways in which text can be unfinished.
var (
	ErrQuote     = errors.New("a quote is not closed")
	ErrBackslash = errors.New("it ends in a backslash")
)

// Command splits a command, in which "#" is text.
func Command(text string) ([]string, error) {
	return split(text, func(c rune) bool { return strings.ContainsRune(" \t\r\n", c) }, false)
}

// Line splits a line of a file. Any Unicode space parts words, and "#" starts a comment, inside a word too.
func Line(text string) ([]string, error) { return split(text, unicode.IsSpace, true) }

func split(text string, isSpace func(rune) bool, comments bool) (words []string, _ error) {
	var word []byte
	var quote rune
	var inWord, escaped bool
	for text != "" {
		// The bytes are kept, since a command need not be UTF-8.
		c, size := utf8.DecodeRuneInString(text)
		raw := text[:size]
		switch text = text[size:]; {
		case escaped:
			if quote != 0 && c != quote && c != '\\' {
				word = append(word, '\\')
			}
			word, inWord, escaped = append(word, raw...), true, false
		case c == '\\' && quote != '\'':
			escaped = true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, inWord = c, true
		case quote == 0 && c == '#' && comments:
			text = ""
		case quote != 0 || !isSpace(c):
			word, inWord = append(word, raw...), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	switch {
	case escaped:
		return nil, ErrBackslash
	case quote != 0:
		return nil, ErrQuote
	case inWord:
		words = append(words, string(word))
	}
	return words, nil
}
