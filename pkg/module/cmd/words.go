package cmd

import (
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/internal/words"
	"github.com/hakube/hakube/pkg/value"
)

// splitWords splits as a shell does, by spaces, quotes and backslashes, and expands nothing.
func splitWords(command string) ([]string, error) {
	split, err := words.Command(command)
	if errors.Is(err, words.ErrQuote) {
		return nil, errors.New("a quote in the command is not closed")
	} else if err != nil {
		return nil, errors.New("the command ends in a backslash")
	}
	return split, nil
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
