// Package nats embeds the files from which "hkmaster nats issue" sets up a server of an external bus.
package nats

import _ "embed" // for the files below

// Configuration is a text/template of one server's configuration.
//
//go:embed nats-server.conf.tmpl
var Configuration string

// Unit runs a server under systemd.
//
//go:embed hknats.service
var Unit []byte
