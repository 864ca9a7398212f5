// Package filter holds the filters, tests and global functions of Jinja and Salt.
package filter

import (
	"net/netip"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
)

// Value is any value of a template.
type Value = py.Value

type filter = func(c *py.Call, v Value) Value

var filters = map[string]filter{
	// Any value.
	"attr":        attr,
	"count":       length,
	"d":           fallback,
	"default":     fallback,
	"length":      length,
	"safe":        onText(func(s string) string { return s }),
	"string":      onText(func(s string) string { return s }),
	"is_iter":     isIter,
	"is_list":     isList,
	"sequence":    sequence,
	"to_bool":     toBool,
	"method_call": methodCall,
	"pprint":      prettyPrint,
	"python":      prettyPrint,
	"skip":        func(*py.Call, Value) Value { return "" },

	// Text.
	"capitalize":                onText(py.Capitalize),
	"center":                    func(c *py.Call, v Value) Value { return c.Center(c.Str(v), c.IntOr("width", 80), " ") },
	"check_whitelist_blacklist": allowedByLists,
	"contains_whitespace":       containsWhitespace,
	"e":                         onText(htmlEscaper.Replace),
	"escape":                    onText(htmlEscaper.Replace),
	"forceescape":               onText(htmlEscaper.Replace),
	"format":                    format,
	"indent":                    indent,
	"is_hex":                    isHex,
	"lower":                     onText(strings.ToLower),
	"path_join":                 pathJoin,
	"quote":                     onText(shellQuote),
	"regex_escape":              onText(regexEscape),
	"regex_match":               regexGroups(true),
	"regex_replace":             regexReplace,
	"regex_search":              regexGroups(false),
	"replace":                   replace,
	"striptags":                 onText(stripTags),
	"title":                     onText(title),
	"to_bytes":                  func(c *py.Call, v Value) Value { return py.Recode(c, c.AsText("the value", v)) },
	"to_camelcase":              camelCase,
	"to_snake_case":             onText(snakeCase),
	"trim":                      func(c *py.Call, v Value) Value { return py.Strip(c, c.Str(v)) },
	"truncate":                  truncate,
	"upper":                     onText(strings.ToUpper),
	"urlencode":                 urlEncode,
	"which":                     which,
	"wordcount":                 wordCount,
	"wordwrap":                  wordWrap,
	"xmlattr":                   xmlAttributes,

	// Numbers.
	"abs":            abs,
	"avg":            average,
	"date_format":    strftime,
	"filesizeformat": fileSize,
	"float":          toFloat,
	"human_to_bytes": humanToBytes,
	"int":            toInt,
	"round":          round,
	"str_to_num":     toNumber,
	"strftime":       strftime,
	"sum":            sum,
	"to_num":         toNumber,

	// Lists.
	"batch":                         batch,
	"combinations":                  combinations(1),
	"combinations_with_replacement": combinations(0),
	"compare_lists":                 compareLists,
	"compress":                      compress,
	"difference":                    setOperation(true, false, false),
	"exactly_n_true":                func(c *py.Call, v Value) Value { return countTrue(c, v) == c.IntOr("amount", 1) },
	"exactly_one_true":              func(c *py.Call, v Value) Value { return countTrue(c, v) == 1 },
	"first":                         end(0),
	"flatten":                       flatten,
	"groupby":                       groupBy,
	"intersect":                     setOperation(false, true, false),
	"join":                          join,
	"last":                          end(-1),
	"list":                          list,
	"max":                           extreme(">"),
	"min":                           extreme("<"),
	"permutations":                  permutations,
	"product":                       product,
	"reject":                        selector(false, false),
	"rejectattr":                    selector(false, true),
	"reverse":                       reverse,
	"select":                        selector(true, false),
	"selectattr":                    selector(true, true),
	"slice":                         columns,
	"sort":                          sort,
	"sorted_ignorecase":             sort,
	"substring_in_list":             substringInList,
	"symmetric_difference":          setOperation(true, false, true),
	"union":                         setOperation(true, true, true),
	"unique":                        unique,
	"zip":                           zip(false),
	"zip_longest":                   zip(true),

	// Dicts.
	"append_dict_key_value": atKeys(appendValue),
	"compare_dicts":         compareDicts,
	"dictsort":              dictSort,
	"extend_dict_key_value": atKeys(extendValue),
	"items":                 items,
	"set_dict_key_value":    atKeys(setValue),
	"traverse":              traverse,
	"update_dict_key_value": atKeys(updateValue),

	// Formats and digests.
	"base64_decode":           base64Decode,
	"base64_encode":           onText(base64Encode),
	"dict_to_sls_yaml_params": toStateArguments,
	"hmac":                    hmacVerify,
	"hmac_compute":            hmacCompute,
	"json":                    toJSON,
	"load_json":               loadJSON,
	"load_text":               onText(func(s string) string { return s }),
	"load_yaml":               func(c *py.Call, v Value) Value { return c.ParseYAML(c.Str(v)) },
	"md5":                     digest(hashes["md5"]),
	"sha1":                    digest(hashes["sha1"]),
	"sha256":                  digest(hashes["sha256"]),
	"sha512":                  digest(hashes["sha512"]),
	"tojson":                  toHTMLSafeJSON,
	"uuid":                    onText(nameUUID),
	"yaml":                    toYAML,
	"yaml_dquote":             onText(doubleQuoted),
	"yaml_encode":             yamlEncode,
	"yaml_squote":             onText(quoted),

	// Addresses.
	"ipaddr":             addresses(netip.Addr.IsValid),
	"ipv4":               addresses(netip.Addr.Is4),
	"ipv6":               addresses(netip.Addr.Is6),
	"ipwrap":             ipWrap,
	"is_ip":              isAddress(netip.Addr.IsValid),
	"is_ipv4":            isAddress(netip.Addr.Is4),
	"is_ipv6":            isAddress(netip.Addr.Is6),
	"ip_host":            onNetworks(ipHost),
	"filter_by_networks": filterByNetworks,
	"network_hosts":      onNetworks(networkHosts),
	"network_size":       onNetworks(networkSize),

	// Chance.
	"gen_mac":        randomMAC,
	"rand_str":       randomHash,
	"random":         randomItem,
	"random_hash":    randomHash,
	"random_sample":  randomSample,
	"random_shuffle": randomShuffle,
	"random_str":     randomText,
}

// Apply passes v through the filter that c names.
func Apply(c *py.Call, v Value) Value {
	run := filters[c.Name]
	if c.Name == "map" { // It calls Apply, so the table cannot hold it.
		run = mapItems
	}
	if run == nil {
		py.Fail("unknown filter %q", c.Name)
	}
	result := run(c, v)
	c.Finish()
	return result
}

func onText(change func(string) string) filter {
	return func(c *py.Call, v Value) Value {
		text := change(c.Str(v))
		c.Reserve(len(text))
		return text
	}
}
