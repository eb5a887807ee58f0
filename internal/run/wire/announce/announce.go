// Package announce rewrites the addresses that Redis servers tell their clients, so that
// a client which follows one still passes through the link.
package announce

import (
	"bytes"
	"net"
	"regexp"
	"slices"
	"strings"
)

// Route returns the address that stands in for an announced one. An empty host is
// that of the server which is talking.
type Route func(host, port string) (newHost, newPort string)

// Reply rewrites the reply to a command. The value must be whole.
func (route Route) Reply(command []string, reply []byte) []byte {
	name := strings.ToLower(command[0])
	if len(command) > 1 && (name == "cluster" || name == "sentinel") {
		name += " " + strings.ToLower(command[1])
	}
	var edit func(*value)
	switch name {
	case "cluster slots", "sentinel get-master-addr-by-name", "sentinel get-primary-addr-by-name":
		edit = func(v *value) { route.pair(v, 0) }
	case "cluster shards", "sentinel master", "sentinel masters", "sentinel primary", "sentinel primaries",
		"sentinel replicas", "sentinel slaves", "sentinel sentinels":
		edit = route.fields
	case "cluster nodes", "cluster replicas", "cluster slaves":
		edit = func(v *value) { v.text = route.replace(clusterNode, hostName.ReplaceAllString(v.text, "$1")) }
	case "info":
		edit = func(v *value) { v.text = route.replace(infoAddress, v.text) }
	case "role":
		edit = route.role
	default:
		if !bytes.Contains(reply, []byte("-MOVED ")) && !bytes.Contains(reply, []byte("-ASK ")) {
			return reply
		}
		edit = func(*value) {}
	}
	return rewrite(reply, func(v *value) {
		if v.kind == '-' {
			v.text = route.replace(redirection, v.text)
		} else {
			edit(v)
		}
	})
}

// Event rewrites a message that a sentinel has published.
func (route Route) Event(message []byte) []byte {
	return rewrite(message, func(v *value) {
		if len(v.items) < 3 {
			return
		}
		channel, payload := v.items[len(v.items)-2].text, &v.items[len(v.items)-1].text
		if channel == "+switch-master" {
			*payload = route.replace(switchMaster, *payload)
		} else {
			*payload = route.replace(instance, *payload)
		}
	})
}

// In each pattern, the groups are hosts and their ports in turn.
var (
	redirection  = regexp.MustCompile(`^(?:MOVED|ASK) \d+ (\S*):(\d+)$`)
	clusterNode  = regexp.MustCompile(`(?m)^(?:txt:)?[0-9a-f]{40} (\S*):(\d+)@`)
	infoAddress  = regexp.MustCompile(`:ip=([^,]+),port=(\d+)|master_host:(\S+)\r\nmaster_port:(\d+)|,address=([^,]+):(\d+)`)
	switchMaster = regexp.MustCompile(`^\S+ (\S+) (\d+) (\S+) (\d+)$`)
	instance     = regexp.MustCompile(`^(?:slave (\S+):(\d+)|(?:master|sentinel) \S+) (\S+) (\d+)(?: @ \S+ (\S+) (\d+))?`)
	namedAddress = regexp.MustCompile(`^(\S+):(\d+)$`)
)

// hostName matches what follows a bus port in CLUSTER NODES: a name that a client may prefer to the address.
var hostName = regexp.MustCompile(`(:\d+@\d+),\S*`)

func (route Route) replace(pattern *regexp.Regexp, text string) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for at := range slices.Chunk(match[2:], 4) {
			if at[0] >= 0 {
				host, port := route.known(text[at[0]:at[1]], text[at[2]:at[3]])
				out.WriteString(text[done:at[0]] + host + text[at[1]:at[2]] + port)
				done = at[3]
			}
		}
	}
	return out.String() + text[done:]
}

// known leaves alone the address of a server whose whereabouts are not known.
func (route Route) known(host, port string) (newHost, newPort string) {
	if port == "0" || host == "?" {
		return host, port
	}
	return route(strings.Trim(host, "[]"), port)
}

// pair rewrites an array that has a host at an index, and its port next. What may
// follow them in a map or an array is further names of the host.
func (route Route) pair(v *value, at int) {
	if len(v.items) < at+2 || !v.items[at].isString() || !v.items[at+1].isNumber() {
		return
	}
	host, port := route.known(v.items[at].text, v.items[at+1].text)
	v.items[at], v.items[at+1].text = value{kind: '$', text: host}, port
	for i := range v.items[at+2:] {
		v.items[at+2+i].set(host, "ip", "hostname")
	}
}

func (route Route) role(v *value) {
	if len(v.items) == 5 && v.items[0].text == "slave" {
		route.pair(v, 1)
	} else if len(v.items) == 3 && v.items[0].text != "master" { // one of a primary's replicas
		route.pair(v, 0)
	}
}

// fields rewrites a server's description, which is a map or an array of names and values.
func (route Route) fields(v *value) {
	if host, port := v.field("master-host"), v.field("master-port"); host != nil && port != nil {
		host.text, port.text = route.known(host.text, port.text)
	}
	ip, port := v.field("ip"), v.field("tls-port")
	if port == nil {
		port = v.field("port")
	}
	if ip == nil || port == nil {
		return
	}
	if name := v.field("name"); name != nil && name.text == net.JoinHostPort(ip.text, port.text) {
		name.text = route.replace(namedAddress, name.text)
	}
	if endpoint := v.field("endpoint"); endpoint != nil {
		ip = endpoint
	}
	host, newPort := route.known(ip.text, port.text)
	v.set(host, "ip", "endpoint", "hostname")
	v.set(newPort, "port", "tls-port")
	if v.field("port") == nil { // The link speaks no TLS to its clients.
		v.items[slices.IndexFunc(v.items, func(item value) bool { return item.text == "tls-port" })].text = "port"
	}
}
