package cmd

import (
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// splitWords splits as a shell does, by spaces, quotes and backslashes, and expands nothing.
func splitWords(command string) ([]string, error) {
	var words []string
	var word []byte
	var open byte
	inWord := false
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case open != 0 && c == open:
			open = 0
		case c == '\\' && open != '\'':
			if i++; i == len(command) {
				return nil, errors.New("the command ends in a backslash")
			}
			if open == '"' && command[i] != '"' && command[i] != '\\' {
				word = append(word, c)
			}
			word, inWord = append(word, command[i]), true
		case open == 0 && (c == '"' || c == '\''):
			open, inWord = c, true
		case open != 0 || !strings.ContainsRune(" \t\r\n", rune(c)):
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if open != 0 {
		return nil, errors.New("a quote in the command is not closed")
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}

func quote(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// command is a command as text, or as a list of words, which are then quoted.
type command string

// UnmarshalValue implements schema.Unmarshaler.
func (c *command) UnmarshalValue(v value.Value, at value.Origin) error {
	text, ok := value.AsTyped(v, at)
	if list, isList := v.(*value.List); isList {
		words := make([]string, list.Len())
		for i, item := range list.Items {
			if words[i], ok = value.AsTyped(item, list.Origin(i)); !ok {
				break
			}
		}
		text = quoteAll(words)
	}
	if *c = command(text); !ok {
		return errors.New("must be a command, or a list of its words")
	}
	return nil
}
