package sls

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// builtins are the functions that need nothing but a Renderer, and so also work
// in pillar and orchestrations. One of them renders, so the table refers to itself.
var builtins []builtin

func init() { builtins = builtinTable() }

func builtinTable() []builtin {
	return []builtin{
		define("config.get", "Look a path up in the minion's options, then grains, then pillar.", configGet),
		define("config.option", "Look a key up in the minion's options, then grains, then pillar.", configOption),
		define("defaults.deepcopy", "Return a deep copy.", deepCopy),
		define("defaults.get", "Look a path such as app:port up in app/defaults.yaml or app/defaults.json.", defaultsGet),
		define("defaults.merge", "Merge src into dest, which changes unless in_place is false.", defaultsMerge),
		define("defaults.update", "Lay defaults beneath each mapping in dest.", defaultsUpdate),
		define("grains.equals", "Tell whether a grain prints as a value does.", grainsEquals),
		define("grains.filter_by", "Pick the entry of a table that a grain matches.", grainsFilterBy),
		define("grains.get", "Return the grain at a path such as a:b.", grainsGet),
		define("grains.has_value", "Tell whether a grain is set and not empty.", grainsHasValue),
		define("grains.item", "Return the named grains.", grainsItem),
		define("grains.items", "Return all grains.", grainsItems),
		define("grains.ls", "List the grains' names.", grainsList),
		define("hashutil.base64_b64decode", "Decode base64.", asFilter("base64_decode")),
		define("hashutil.base64_b64encode", "Encode text as base64.", asFilter("base64_encode")),
		define("hashutil.md5_digest", "Return the MD5 digest of text.", asFilter("md5")),
		define("hashutil.sha256_digest", "Return the SHA-256 digest of text.", asFilter("sha256")),
		define("hashutil.sha512_digest", "Return the SHA-512 digest of text.", asFilter("sha512")),
		define("log.critical", "Log an error.", logAt(slog.LevelError)),
		define("log.debug", "Log a message at debug level.", logAt(slog.LevelDebug)),
		define("log.error", "Log an error.", logAt(slog.LevelError)),
		define("log.info", "Log a message.", logAt(slog.LevelInfo)),
		define("log.warning", "Log a warning.", logAt(slog.LevelWarn)),
		define("match.compound", "Tell whether a compound target matches this minion.", matchAs("compound")),
		define("match.filter_by", "Pick the first entry of a table whose target matches this minion.", matchFilterBy),
		define("match.glob", "Tell whether a glob matches this minion's id.", matchAs("glob")),
		define("match.grain", "Tell whether KEY:GLOB matches a grain.", matchAs("grain")),
		define("match.grain_pcre", "Tell whether KEY:REGEXP matches a grain.", matchAs("grain_pcre")),
		define("match.ifelse", "Of TARGET, VALUE, ..., DEFAULT, return the first value whose target matches.", matchIfElse),
		define("match.ipcidr", "Tell whether this minion has an address in a range.", matchAs("ipcidr")),
		define("match.list", "Tell whether this minion's id is in a list.", matchAs("list")),
		define("match.pcre", "Tell whether a regular expression matches this minion's id.", matchAs("pcre")),
		define("match.pillar", "Tell whether KEY:GLOB matches pillar.", matchAs("pillar")),
		define("match.pillar_pcre", "Tell whether KEY:REGEXP matches pillar.", matchAs("pillar_pcre")),
		define("match.search_by", "List the keys of a table that have a target which matches this minion.", matchSearchBy),
		define("pillar.fetch", "The same as pillar.get.", pillarGet),
		define("pillar.filter_by", "Pick the entry of a table that a pillar value matches.", pillarFilterBy),
		define("pillar.get", "Return the pillar value at a path such as a:b.", pillarGet),
		define("pillar.item", "Return the named pillar values.", pillarItem),
		define("pillar.items", "Return all pillar data, or the named values.", pillarItems),
		define("pillar.keys", "List the keys of the pillar mapping at a path.", pillarKeys),
		define("pillar.ls", "List pillar's top-level keys.", pillarList),
		define("pillar.raw", "Return all pillar data, or one top-level entry.", pillarRaw),
		define("slsutil.banner", "Return a comment box that says a file is managed.", banner),
		define("slsutil.boolstr", "Return one of two strings for a condition.", boolString),
		define("slsutil.deserialize", "Read YAML or JSON.", deserialize),
		define("slsutil.dir_exists", "Tell whether the state tree has a folder.", existsInTree(false, true)),
		define("slsutil.file_exists", "Tell whether the state tree has a file.", existsInTree(true, false)),
		define("slsutil.findup", "Find a file in a folder of the state tree, or the nearest above it.", findUp),
		define("slsutil.merge", "Return two mappings merged, changing neither.", mergeTwo),
		define("slsutil.merge_all", "Return a list of mappings merged, changing none.", mergeAll),
		define("slsutil.path_exists", "Tell whether the state tree has a file or folder.", existsInTree(true, true)),
		define("slsutil.renderer", "Render a file of the state tree, or a string.", renderNested),
		define("slsutil.serialize", "Write data as YAML or JSON.", serialize),
		define("slsutil.update", "Merge upd into dest, which changes.", updateInPlace),
		define("status.time", "Return the present time.", presentTime),
	}
}

type builtin struct {
	name string
	// describe puts off the reflection, so that starting a command does not pay for it.
	describe func() schema.Signature
	call     func(r *Renderer, args []value.Value, kwargs *value.Dict) (value.Value, error)
}

func define[A any](name, doc string, run func(*Renderer, *A) (value.Value, error)) builtin {
	describe := func() schema.Signature { return schema.Describe(name, doc, new(A)) }
	return builtin{name, describe, func(r *Renderer, args []value.Value, kwargs *value.Dict) (value.Value, error) {
		var decoded A
		if err := schema.DecodeCall(args, kwargs, &decoded); err != nil {
			return nil, err
		}
		return run(r, &decoded)
	}}
}

func builtinNamed(name string) (builtin, bool) {
	if i := slices.IndexFunc(builtins, func(b builtin) bool { return b.name == name }); i >= 0 {
		return builtins[i], true
	}
	return builtin{}, false
}

// Builtins describes the functions that Builtin serves.
func Builtins() []schema.Signature {
	signatures := make([]schema.Signature, len(builtins))
	for i, b := range builtins {
		signatures[i] = b.describe()
		signatures[i].ReadOnly = true
	}
	return signatures
}

// Builtin calls one of Builtins. The result shares nothing with r's grains and
// pillar. Any other name gives ErrNoFunction, wrapped.
func (r *Renderer) Builtin(name string, args []value.Value, kwargs *value.Dict) (value.Value, error) {
	b, ok := builtinNamed(name)
	if !ok {
		known := make([]string, len(builtins))
		for i, b := range builtins {
			known[i] = b.name
		}
		return nil, fmt.Errorf("%w %.80q%s", ErrNoFunction, name, schema.Hint(name, known))
	}
	result, err := b.call(r, args, kwargs)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}
