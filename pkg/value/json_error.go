package value

import (
	"bytes"
	"fmt"
)

// JSONError tells where text stops being JSON, and why, without quoting it.
type JSONError struct {
	Line   int
	Reason string
}

func (e *JSONError) Error() string {
	return fmt.Sprintf("invalid JSON on line %d: %s", e.Line, e.Reason)
}

// diagnose explains a failure that came after offset bytes of data were read.
func diagnose(data []byte, offset int, otherwise string) *JSONError {
	const blanks = " \t\r\n"
	rest := bytes.TrimLeft(data[offset:], blanks+",:")
	before := data[:len(data)-len(rest)]
	startsWith := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if bytes.HasPrefix(rest, []byte(prefix)) {
				return true
			}
		}
		return false
	}
	e := &JSONError{Line: 1 + bytes.Count(before, []byte("\n")), Reason: otherwise}
	switch {
	case startsWith("]", "}") && bytes.HasSuffix(bytes.TrimRight(before, blanks), []byte(",")):
		e.Reason = "a comma stands before the closing bracket; remove it"
	case startsWith("//", "/*", "#"):
		e.Reason = "JSON has no comments"
	case startsWith("```"):
		e.Reason = "this line is a Markdown code fence; remove it"
	case startsWith("'", "“", "‘"):
		e.Reason = "text must be in straight double quotes"
	case startsWith("NaN", "Infinity", "-Infinity"):
		e.Reason = "JSON has no NaN or infinity"
	case startsWith("True", "False", "None", "TRUE", "FALSE", "NULL"):
		e.Reason = "write true, false and null in lower case"
	case startsWith("\xff\xfe", "\xfe\xff"):
		e.Reason = "the text is UTF-16; save it as UTF-8"
	}
	return e
}
