package py

import "github.com/hakube/hakube/pkg/value"

// entrySteps is the charge for a dict's entry, which takes far more memory than a list's.
const entrySteps = 4

var dictMethods = map[string]func(*Call, *value.Dict) Value{
	"clear": func(_ *Call, d *value.Dict) Value {
		*d = value.Dict{}
		return nil
	},
	"copy": func(c *Call, d *value.Dict) Value {
		duplicate := value.NewDict()
		c.merge(duplicate, d)
		return duplicate
	},
	"fromkeys": func(c *Call, _ *value.Dict) Value {
		keys, item, d := c.Items(c.Arg("iterable")), c.ArgOr("value", nil), value.NewDict()
		c.Step(entrySteps * len(keys))
		for _, key := range keys {
			d.Set(c.Key(key), item)
		}
		return d
	},
	"get": func(c *Call, d *value.Dict) Value {
		found, ok := d.Get(c.Key(c.Arg("key")))
		if fallback := c.ArgOr("default", nil); !ok {
			return fallback
		}
		return found
	},
	"items": func(c *Call, d *value.Dict) Value { return value.NewList(c.Pairs(d)...) },
	"keys":  func(c *Call, d *value.Dict) Value { return value.NewList(c.Items(d)...) },
	"pop": func(c *Call, d *value.Dict) Value {
		key := c.Key(c.Arg("key"))
		fallback, optional := c.Take("default")
		if found, ok := d.Get(key); ok {
			c.Step(d.Len())
			d.Delete(key)
			return found
		}
		if !optional {
			c.Fail("the dict has no such key")
		}
		return fallback
	},
	"popitem": func(c *Call, d *value.Dict) Value {
		if d.Len() == 0 {
			c.Fail("the dict is empty")
		}
		key := c.Items(d)[d.Len()-1]
		found, _ := d.Get(key)
		d.Delete(key)
		return NewTuple(key, found)
	},
	"setdefault": func(c *Call, d *value.Dict) Value {
		key, fallback := c.Key(c.Arg("key")), c.ArgOr("default", nil)
		if found, ok := d.Get(key); ok {
			return found
		}
		d.Set(key, fallback)
		return fallback
	},
	"update": func(c *Call, d *value.Dict) Value {
		c.Update(d)
		return nil
	},
	"values": func(c *Call, d *value.Dict) Value {
		c.Step(d.Len())
		values := make([]Value, 0, d.Len())
		for _, item := range d.All() {
			values = append(values, item)
		}
		return value.NewList(values...)
	},
}

// Pairs returns a dict's entries as tuples.
func (rt *Runtime) Pairs(d *value.Dict) []Value {
	rt.Step(entrySteps * d.Len())
	pairs := make([]Value, 0, d.Len())
	for key, item := range d.All() {
		pairs = append(pairs, NewTuple(key, item))
	}
	return pairs
}

// Update stores in d the arguments of Python's dict(): a dict or pairs, then keywords. It returns d.
func (c *Call) Update(d *value.Dict) *value.Dict {
	keywords := c.RestKeywords()
	if source, ok := c.Take("items"); ok {
		c.merge(d, source)
	}
	for _, keyword := range keywords {
		d.Set(keyword.Name, keyword.Value)
	}
	return d
}

func (c *Call) merge(d *value.Dict, source Value) {
	if source, ok := source.(*value.Dict); ok {
		for key, item := range source.All() {
			c.Step(entrySteps)
			d.SetAt(c.Key(key), item, source.Origin(key))
		}
		return
	}
	for _, item := range c.Items(source) {
		pair := c.Items(item)
		if len(pair) != 2 {
			c.Fail("needs a dict or a list of pairs")
		}
		d.Set(c.Key(pair[0]), pair[1])
	}
}
