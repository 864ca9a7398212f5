package master

import "strings"

// announce publishes an event of a job or a run. The master takes note of it here, since the bus may lose it.
func (m *Master) announce(tag string, data any) {
	kind, rest, _ := strings.Cut(tag, "/")
	if _, what, _ := strings.Cut(rest, "/"); what == "finished" {
		m.counters.countEnd(kind, data)
	}
	m.bus.Emit(tag, data)
}
