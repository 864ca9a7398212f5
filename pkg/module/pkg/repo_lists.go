package pkg

import (
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/aptsource"
)

type sourceList struct {
	path, text string
	*aptsource.File
}

// sourceLists are all of apt's sources. The first is where new entries go.
type sourceLists []*sourceList

func (c *repoChange) sourceLists(first string) (lists sourceLists, err error) {
	for _, path := range c.find(first, mainList, mainList+".d/*.list", mainList+".d/*.sources") {
		content, err := c.read(path)
		if err != nil {
			return nil, err
		}
		lists = append(lists, &sourceList{path, string(content), aptsource.Parse(path, string(content))})
	}
	return lists, nil
}

// writeLists removes a file that an edit has emptied, except the main one.
func (c *repoChange) writeLists(lists sourceLists, private bool) (changed bool, err error) {
	for _, list := range lists {
		text := list.String()
		if text == list.text {
			continue
		}
		content := append([]byte{}, text...)
		if strings.TrimSpace(text) == "" && list.path != mainList {
			content = nil
		}
		if changed, err = c.write(list.path, content, private); err != nil {
			return false, err
		}
	}
	return changed, nil
}

func (lists sourceLists) has(match func(*aptsource.Entry) bool) bool {
	return slices.ContainsFunc(lists, func(list *sourceList) bool { return slices.ContainsFunc(list.Entries(), match) })
}

// keep puts wanted into the lists, and gives the entry that it replaces, if any. With alone, the first list holds
// nothing else.
func (lists sourceLists) keep(wanted *aptsource.Entry, alone bool) (old *aptsource.Entry) {
	right := func(e *aptsource.Entry) bool {
		return e.Equal(*wanted) && (wanted.Comment == "" || wanted.Comment == e.Comment)
	}
	inUse := func(e *aptsource.Entry) bool { return e.Overlaps(*wanted) && !e.Disabled }
	home := lists[0]
	if alone {
		lists[1:].drop(inUse, wanted.Components)
		entries := home.Entries()
		if len(entries) != 1 || !right(entries[0]) {
			home.File = aptsource.Parse(home.path, "")
			home.Append(wanted)
		}
		if i := slices.IndexFunc(entries, func(e *aptsource.Entry) bool { return e.Overlaps(*wanted) }); i >= 0 {
			return entries[i]
		}
		return nil
	}
	if wanted.Disabled || !lists.has(right) {
		old = lists.replace(inUse, wanted)
	}
	if wanted.Disabled {
		lists.drop(inUse, wanted.Components)
	}
	if !lists.has(right) {
		// What is commented out in another file may be only an example.
		if old = lists[:1].replace(func(e *aptsource.Entry) bool { return e.Overlaps(*wanted) }, wanted); old == nil {
			home.Append(wanted)
		}
	}
	return old
}

// replace gives the first entry that matches, which wanted has replaced.
func (lists sourceLists) replace(match func(*aptsource.Entry) bool, wanted *aptsource.Entry) *aptsource.Entry {
	for _, list := range lists {
		entries := list.Entries()
		if i := slices.IndexFunc(entries, match); i >= 0 {
			list.Replace(entries[i], wanted)
			return entries[i]
		}
	}
	return nil
}

// drop takes the components, or with nil all, from the entries that match. It gives those entries.
func (lists sourceLists) drop(match func(*aptsource.Entry) bool, components []string) (dropped []*aptsource.Entry) {
	for _, list := range lists {
		for _, e := range list.Entries() {
			if !match(e) {
				continue
			}
			rest := *e
			rest.Components = slices.DeleteFunc(slices.Clone(e.Components), func(c string) bool {
				return components == nil || slices.Contains(components, c)
			})
			if dropped = append(dropped, e); len(rest.Components) > 0 {
				list.Replace(e, &rest)
			} else {
				list.Replace(e, nil)
			}
		}
	}
	return dropped
}
