package chaos

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// What is the kind of an event.
type What string

// The kinds of event. No fault asks systemd to stop a unit that is judged, so Stopping is always hakube's doing.
const (
	// Serving and Stopping are of the unit Name.
	Serving  What = "serving"
	Stopping What = "stopping"
	// Voting is the etcd member Name's view of who votes.
	Voting What = "voting"
	// Founded has the id of an etcd cluster as its Name.
	Founded What = "founded"
	// JobStarted has the job's id as its Name.
	JobStarted What = "job started"
)

// Event is a line of a host's journal.
type Event struct {
	At     time.Time
	Host   string
	What   What
	Name   string
	Voters []string `json:",omitempty"`
}

var lines = []struct {
	what What
	// pattern has the name as its group, unless that is given.
	name    string
	pattern *regexp.Regexp
}{
	{Stopping, "", regexp.MustCompile(`^systemd\[1\]: Stopping (etcd|kube-apiserver|kubelet)\b`)},
	{Serving, "", regexp.MustCompile(`^systemd\[1\]: Started (kubelet)\b`)},
	{Serving, "", regexp.MustCompile(`^(kube-apiserver)\[.*Serving securely on`)},
	{Serving, "etcd", regexp.MustCompile(`^etcd\[.*"msg":"ready to serve client requests"`)},
	{Voting, "", regexp.MustCompile(`^etcd\[.*"msg":"([0-9a-f]+) switched to configuration voters=\(([0-9 ]*)\)`)},
	{Founded, "", regexp.MustCompile(`^etcd\[.*"msg":"added member","cluster-id":"([0-9a-f]+)"`)},
	{JobStarted, "", regexp.MustCompile(`^hkminion\[.*msg="job started" job=(\S+)`)},
}

// ParseJournal reads what "journalctl -o short-unix" prints, and passes over lines that tell nothing.
func ParseJournal(host, text string) (events []Event) {
	for line := range strings.Lines(text) {
		fields := strings.SplitN(line, " ", 3)
		micros, err := strconv.ParseInt(strings.Replace(fields[0], ".", "", 1), 10, 64)
		if len(fields) < 3 || err != nil {
			continue
		}
		for _, known := range lines {
			if groups := known.pattern.FindStringSubmatch(fields[2]); groups != nil {
				e := Event{At: time.UnixMicro(micros), Host: host, What: known.what, Name: known.name}
				if len(groups) > 1 {
					e.Name = groups[1]
				}
				if known.what == Voting {
					e.Voters = memberIDs(groups[2])
				}
				events = append(events, e)
			}
		}
	}
	return events
}

// memberIDs converts decimal ids to the form in which a member names itself.
func memberIDs(list string) (ids []string) {
	for _, decimal := range strings.Fields(list) {
		id, _ := strconv.ParseUint(decimal, 10, 64)
		ids = append(ids, strconv.FormatUint(id, 16))
	}
	slices.Sort(ids)
	return ids
}
