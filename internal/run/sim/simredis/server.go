package simredis

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockbench/lockbench/internal/run/sim/simredis/scripting"
)

func init() {
	register(map[string]command{
		"INFO":            {-1, 0, info},
		"ROLE":            {1, noScript, role},
		"TIME":            {1, 0, serverTime},
		"READONLY":        {1, 0, noCluster},
		"READWRITE":       {1, 0, noCluster},
		"CLUSTER|INFO":    {2, 0, noCluster},
		"CLUSTER|KEYSLOT": {3, 0, noCluster},
		"CLUSTER|MYID":    {2, 0, noCluster},
		"CLUSTER|NODES":   {2, 0, noCluster},
		"CLUSTER|SHARDS":  {2, 0, noCluster},
		"CLUSTER|SLOTS":   {2, 0, noCluster},
	})
}

func noCluster(*call) error { return errorReply("ERR This instance has cluster support disabled") }

var infoSections = []string{"Server", "Persistence", "Replication", "Cluster"}

// info gives the fields that say what kind of server this is, and no statistics.
func info(c *call) error {
	wanted := map[string]bool{"all": len(c.args) == 1}
	for _, section := range c.args[1:] {
		if section = strings.ToLower(section); section == "default" || section == "everything" {
			section = "all"
		}
		if section != "all" && !slices.ContainsFunc(infoSections, func(name string) bool { return strings.EqualFold(name, section) }) {
			return lacking("INFO " + section)
		}
		wanted[section] = true
	}
	uptime := (c.clock.Now() + c.skew - c.restartedAt) / time.Second
	fields := map[string]string{
		"Server": fmt.Sprintf("redis_version:%s redis_mode:standalone run_id:%040x server_time_usec:%d uptime_in_seconds:%d uptime_in_days:%d",
			scripting.Version, c.replacements+1, c.microseconds(), uptime, uptime/86400),
		"Persistence": "loading:0 async_loading:0 aof_enabled:0",
		"Replication": c.session.replication() + " master_failover_state:no-failover master_repl_offset:0",
		"Cluster":     "cluster_enabled:0",
	}
	var sections []string
	for _, name := range infoSections {
		if wanted["all"] || wanted[strings.ToLower(name)] {
			sections = append(sections, "# "+name+"\r\n"+strings.ReplaceAll(fields[name], " ", "\r\n")+"\r\n")
		}
	}
	c.Verbatim("txt", strings.Join(sections, "\r\n"))
	return nil
}

// peerHost and peerPort stand for the address of a server's primary or replica, which no client can dial.
const peerHost, peerPort = "233.252.0.2", "6379"

func (s *Session) replication() string {
	switch {
	case s.demoted:
		return "role:slave master_host:" + peerHost + " master_port:" + peerPort + " master_link_status:up connected_slaves:0"
	case s.node.Replica != nil:
		return "role:master connected_slaves:1 slave0:ip=" + peerHost + ",port=" + peerPort + ",state=online,offset=0,lag=0"
	}
	return "role:master connected_slaves:0"
}

func role(c *call) error {
	if c.session.demoted {
		port, _ := parseInt(peerPort)
		c.Array(5)
		c.Bulk("slave", peerHost)
		c.Int(port)
		c.Bulk("connected")
		c.Int(0)
		return nil
	}
	c.Array(3)
	c.Bulk("master")
	if c.Int(0); c.Replica == nil {
		c.Array(0)
	} else {
		c.Array(1)
		c.Strings(peerHost, peerPort, "0")
	}
	return nil
}

func serverTime(c *call) error {
	now := c.microseconds()
	c.Strings(strconv.FormatInt(now/1e6, 10), strconv.FormatInt(now%1e6, 10))
	return nil
}

func (n *Node) microseconds() int64 { return epoch*1000 + (n.clock.Now() + n.skew).Microseconds() }
