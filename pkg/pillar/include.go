package pillar

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// maxFiles bounds one minion's renders, which includes could otherwise multiply.
const maxFiles = 10_000

type include struct {
	name     string
	at       value.Origin
	bare     bool
	Defaults *value.Dict `arg:"defaults" doc:"variables for the included file"`
	Key      string      `arg:"key" doc:"the path to put its data under"`
}

// load returns a file's data laid over that of its includes. A file that is
// already being included adds nothing, so files may include each other.
func (b *builder) load(file sls.File, variables *value.Dict) *value.Dict {
	if b.open[file.Path] {
		return nil
	}
	if b.loaded++; b.loaded > maxFiles {
		b.fail(fmt.Errorf("includes lead to more than %d files", maxFiles))
		return nil
	}
	b.open[file.Path] = true
	defer delete(b.open, file.Path)

	data, err := b.renderer.Load(file, variables)
	if err != nil {
		b.fail(err)
		return nil
	}
	own, ok := data.(*value.Dict)
	if !ok && value.Truthy(data) {
		b.failAt(value.Origin{File: file.Path, Line: 1}, "a pillar file must be a mapping, but this one is "+value.Kind(data))
	}
	listed, has := own.Get("include")
	if !has {
		return own
	}
	merged := value.NewDict()
	for _, wanted := range b.includes(listed, own.Origin("include")) {
		// As in Salt, a bare name has the variables of the entry before it, or else of this file.
		if wanted.bare {
			wanted.Defaults = variables
		}
		variables = wanted.Defaults
		value.Merge(merged, b.include(file, wanted))
	}
	own.Delete("include")
	value.Merge(merged, own)
	return merged
}

func (b *builder) includes(listed value.Value, at value.Origin) []include {
	list, ok := listed.(*value.List)
	if !ok && listed != nil {
		b.failAt(at, "include must be a list of SLS names, not "+value.Kind(listed))
	}
	var includes []include
	for i := range list.Len() {
		wanted := include{at: list.Origin(i)}
		if wanted.name, wanted.bare = value.AsTyped(list.Items[i], wanted.at); wanted.bare {
			includes = append(includes, wanted)
		} else if err := wanted.readOptions(list.Items[i]); err != nil {
			b.fail(err)
		} else {
			includes = append(includes, wanted)
		}
	}
	return includes
}

func (in *include) readOptions(item value.Value) error {
	if entry, _ := item.(*value.Dict); entry.Len() == 1 {
		key := entry.Keys()[0]
		content, _ := entry.Get(key)
		if options, ok := content.(*value.Dict); ok {
			in.name = entry.KeyText(key)
			return schema.Decode(options, in)
		}
	}
	return schema.Problem{At: in.at, Message: `an include is an SLS name, with "defaults" and "key" indented under it if needed`}
}

func (b *builder) include(from sls.File, wanted include) *value.Dict {
	name, err := from.Resolve(wanted.name)
	var files []sls.File
	if err == nil {
		files, err = b.renderer.Find(name)
	}
	if err != nil {
		b.failAt(wanted.at, err.Error())
	}
	data := value.NewDict()
	for _, file := range files {
		value.Merge(data, b.load(file, wanted.Defaults))
	}
	if wanted.Key == "" || data.Len() == 0 {
		return data
	}
	for _, key := range slices.Backward(strings.Split(wanted.Key, ":")) {
		outer := value.NewDict()
		outer.SetAt(key, data, wanted.at)
		data = outer
	}
	return data
}

func (b *builder) failAt(at value.Origin, message string) {
	b.fail(schema.Problem{At: at, Message: message})
}
