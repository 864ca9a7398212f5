package chaos

import "time"

// History is what was seen of one schedule. Only Attempts and the stored tokens are the
// master's word. All times come from one clock, as the hosts of a lab share theirs.
type History struct {
	Schedule Schedule
	// From is when the work began. Events go back to the lab's start.
	From     time.Time
	Faults   []Injection
	Attempts []Attempt
	// Events come from the hosts' journals, in order of time.
	Events []Event
	// Voters are the hosts that etcd lists at the end.
	Voters []string
	// Boots counts each host's new boot ids, and Hooks the times that it ran the hook pre_reboot.
	Boots, Hooks map[string]int
	// Cordons has each set of nodes that a client found cordoned in one read.
	Cordons [][]string
	// Objects were written to the API, and Tokens to the master.
	Objects, Tokens Writes
}

// Injection is a fault as it happened. It was surely in force from From until To, and
// may have been felt from Began until Healed.
type Injection struct {
	Fault
	Began, From, To, Healed time.Time
}

// Attempt is a run from its start or resumption to its end.
type Attempt struct {
	Command, Run string
	From, To     time.Time
	Succeeded    bool
	Error        string `json:",omitempty"`
}

// Writes are named, so that each lost one shows.
type Writes struct{ Acknowledged, Stored []string }
