// Package bus names the NATS subjects of hakube and connects minions to them.
//
//	hk.minion.TOKEN.grains     GrainsReport
//	hk.minion.TOKEN.heartbeat  Heartbeat
//
// TOKEN is the minion's id in base64url, so that no id can widen a subject.
package bus

import (
	"encoding/base64"
	"strings"
	"time"
)

// Kind is the last part of a minion's subject.
type Kind string

// What a minion may publish.
const (
	Grains    Kind = "grains"
	Heartbeat Kind = "heartbeat"
)

const (
	minionPrefix = "hk.minion."
	// AllMinions matches what any minion publishes.
	AllMinions = minionPrefix + "*.*"
	// MaxPayload limits a message, and so a minion's grains.
	MaxPayload = 256 << 10
	// ReportBurst is how many messages a minion may publish in a row.
	ReportBurst = 10
	// ReportEvery is how often it may publish after that.
	ReportEvery = time.Second
)

// Subject is where the minion id publishes messages of that kind.
func Subject(id string, kind Kind) string {
	return minionPrefix + base64.RawURLEncoding.EncodeToString([]byte(id)) + "." + string(kind)
}

// ParseSubject reverses Subject.
func ParseSubject(subject string) (id string, kind Kind, ok bool) {
	rest, ok := strings.CutPrefix(subject, minionPrefix)
	if !ok {
		return "", "", false
	}
	token, last, _ := strings.Cut(rest, ".")
	decoded, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || Subject(string(decoded), Kind(last)) != subject {
		return "", "", false
	}
	return string(decoded), Kind(last), true
}
