package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// maxCatalogs bounds the sharing table; a fleet runs only a few versions.
	maxCatalogs     = 16
	maxCatalogBytes = 256 << 10
)

// catalog is the functions that a minion advertises.
type catalog struct {
	functions map[string]schema.Signature
}

// check refuses a call that the minion could not take.
func (c *catalog) check(function string, args []value.Value, kwargs *value.Dict) error {
	signature, ok := c.functions[function]
	if ok {
		return signature.Check(args, kwargs)
	}
	if near := schema.Suggest(function, slices.Sorted(maps.Keys(c.functions))); near != "" {
		return fmt.Errorf("there is no function %q; did you mean %q?", function, near)
	}
	return fmt.Errorf("there is no function %q: check its name with sys.list_functions, or upgrade hkminion", function)
}

// catalogOf gives the functions of a minion, or nil if it is not connected.
// Minions of one version share one.
func (f *Fleet) catalogOf(id string) *catalog {
	if s := f.sessionOf(id); s != nil {
		return s.catalog
	}
	return nil
}

// CheckCall refuses a call that any connected one of the minions ids could not take.
func (f *Fleet) CheckCall(ids []string, function string, args []value.Value, kwargs *value.Dict) error {
	checked := map[*catalog]bool{nil: true}
	for _, id := range ids {
		if c := f.catalogOf(id); !checked[c] {
			if err := c.check(function, args, kwargs); err != nil {
				return fmt.Errorf("minion %s: %w", id, err)
			}
			checked[c] = true
		}
	}
	return nil
}

// ReadOnly tells whether a function is known to change nothing: some of the minions ids say so, and none says otherwise.
func (f *Fleet) ReadOnly(ids []string, function string) (known bool) {
	for _, id := range ids {
		if c := f.catalogOf(id); c != nil {
			if !c.functions[function].ReadOnly {
				return false
			}
			known = true
		}
	}
	return known
}

type catalogs struct {
	mu sync.Mutex
	// known is by the digest of the list as it was sent.
	known map[string]*catalog
}

// of gives the catalog that a hello holds or names.
func (c *catalogs) of(hello *hakubev1.Hello) (*catalog, error) {
	advertised, sum := hello.GetFunctionsJson(), hello.GetFunctionsDigest()
	if len(advertised) > maxCatalogBytes {
		return nil, fmt.Errorf("it exceeds %d KiB", maxCatalogBytes>>10)
	}
	if len(advertised) > 0 {
		sum = digest.Of(advertised)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.known[sum]; known != nil {
		return known, nil
	}
	if len(advertised) == 0 {
		return nil, errors.New("its digest is not known here, so send it whole")
	}
	var signatures []schema.Signature
	if err := json.Unmarshal(advertised, &signatures); err != nil {
		return nil, err
	}
	parsed := &catalog{functions: map[string]schema.Signature{}}
	for _, signature := range signatures {
		parsed.functions[signature.Name] = signature
	}
	if c.known == nil || len(c.known) >= maxCatalogs {
		c.known = map[string]*catalog{}
	}
	c.known[sum] = parsed
	return parsed, nil
}
