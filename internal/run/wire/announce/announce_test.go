package announce

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// link routes host:port to link:1port, and an empty host to the host "self".
var link = Route(func(host, port string) (string, string) {
	if host == "" {
		host = "self"
	}
	return "link-" + host, "1" + port
})

func bulk(text string) string { return "$" + strconv.Itoa(len(text)) + "\r\n" + text + "\r\n" }

// array makes a bulk string of each item that is not RESP already.
func array(items ...string) string {
	text := "*" + strconv.Itoa(len(items)) + "\r\n"
	for _, item := range items {
		if !strings.HasSuffix(item, "\r\n") {
			item = bulk(item)
		}
		text += item
	}
	return text
}

func asMap(items ...string) string {
	_, body, _ := strings.Cut(array(items...), "\r\n")
	return "%" + strconv.Itoa(len(items)/2) + "\r\n" + body
}

func number(digits string) string { return ":" + digits + "\r\n" }

func TestEachAnnouncedAddressIsRerouted(t *testing.T) {
	id := strings.Repeat("a", 40)
	// Each reply is written once, with the host and the port left open.
	for command, reply := range map[string]func(host, port string) string{
		"get k": func(h, p string) string { return "-MOVED 12 " + h + ":" + p + "\r\n" },
		"exec":  func(h, p string) string { return array(number("1"), "-ASK 12 "+h+":"+p+"\r\n") },
		"ROLE":  func(h, p string) string { return array("master", number("7"), array(array(h, p, "7"))) },
		"role ": func(h, p string) string { return array("slave", h, number(p), "connected", number("7")) },
		"info": func(h, p string) string {
			return bulk("master_host:" + h + "\r\nmaster_port:" + p + "\r\nslave0:ip=" + h + ",port=" + p + ",lag=0")
		},
		"info s": func(h, p string) string { return bulk("master0:name=m,status=ok,address=" + h + ":" + p + ",slaves=1") },
		"cluster slots": func(h, p string) string {
			return array(array(number("0"), number("16383"), array(h, number(p), id, asMap("hostname", h)), array(h, number(p), id, array())))
		},
		"CLUSTER SHARDS": func(h, p string) string {
			return array(asMap("slots", array(number("0"), number("9")), "nodes", array(asMap("id", id, "port", number(p), "ip", h, "endpoint", h))))
		},
		"cluster nodes": func(h, p string) string {
			return bulk(id + " " + h + ":" + p + "@16379 master - 0 0 1 connected 0-9\n" + id + " :0@0 master,noaddr - 0 0 1 disconnected\n")
		},
		"sentinel get-master-addr-by-name m": func(h, p string) string { return array(h, p) },
		"sentinel master m":                  func(h, p string) string { return asMap("name", "m", "ip", h, "port", p, "quorum", "2") },
		"SENTINEL SLAVES m": func(h, p string) string {
			return array(array("name", h+":"+p, "ip", h, "port", p, "master-host", h, "master-port", p))
		},
	} {
		for _, host := range []string{"10.0.0.1", "redis-1"} {
			got := link.Reply(strings.Fields(command), []byte(reply(host, "6379")))
			if diff := cmp.Diff(reply("link-"+host, "16379"), string(got)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", command, diff)
			}
		}
	}
}

func TestOddAddressesLeadThroughTheLinkToo(t *testing.T) {
	id := strings.Repeat("a", 40)
	for _, c := range []struct{ command, reply, want string }{
		{"get k", "-MOVED 1 :6379\r\n", "-MOVED 1 link-self:16379\r\n"},
		{"get k", "-MOVED 1 ::1:6379\r\n", "-MOVED 1 link-::1:16379\r\n"},
		{"cluster slots", array("_\r\n", number("6379"), id), array("link-self", number("16379"), id)},
		{"cluster nodes", bulk(id + " h:6379@7,name master"), bulk(id + " link-h:16379@7 master")},
		{"cluster shards", array("tls-port", number("6379"), "ip", "h", "endpoint", "e"), array("port", number("16379"), "ip", "link-e", "endpoint", "link-e")},
	} {
		if got := link.Reply(strings.Fields(c.command), []byte(c.reply)); string(got) != c.want {
			t.Errorf("%q became %q, want %q", c.reply, got, c.want)
		}
	}
}

func TestASentinelsEventsAreRerouted(t *testing.T) {
	for _, c := range []struct{ channel, payload, want string }{
		{"+switch-master", "m a 1 b 2", "m link-a 11 link-b 12"},
		{"+slave", "slave b:2 b 2 @ m a 1", "slave link-b:12 link-b 12 @ m link-a 11"},
		{"+odown", "master m a 1 #quorum 2/2", "master m link-a 11 #quorum 2/2"},
		{"+new-epoch", "7", "7"},
		{"lock", "0", "0"},
	} {
		if got := link.Event([]byte(array("message", c.channel, c.payload))); string(got) != array("message", c.channel, c.want) {
			t.Errorf("%q became %q, want %q", c.payload, got, c.want)
		}
	}
}

func TestALocksOwnDataIsLeftAlone(t *testing.T) {
	for _, reply := range []string{bulk("-MOVED 1 h:1"), array("10.0.0.1", "6379"), asMap("ip", "h", "port", "1"), "*-1\r\n", array("$-1\r\n", bulk("-ASK 1 h:1"))} {
		if got := link.Reply([]string{"evalsha", "x"}, []byte(reply)); string(got) != reply {
			t.Errorf("%q became %q", reply, got)
		}
	}
}
