package sls

import "github.com/hakube/hakube/pkg/value"

// Source gives the text of a file as it is rendered, and what its "#!" line asks for.
func (r *Renderer) Source(path string) (text string, jinja, json bool, err error) {
	if text, err = r.read(path); err != nil {
		return "", false, false, err
	}
	steps, err := pipelineOf(path, text)
	return text, steps.jinja, steps.json, err
}

// ParseLocated is ParseYAML for text whose lines come from where locate says. As
// in an SLS file, the keys of the two outer levels stay as typed.
func ParseLocated(text string, locate func(line int) value.Origin) (value.Value, error) {
	return new(Renderer).readYAML(text, locate, 2)
}

// CompilerTakes tells whether an argument is the compiler's, and never reaches a state function.
func CompilerTakes(argument string) bool {
	return isRequisite(argument) || argument == "names" || argument == "order"
}
