package simredis

import (
	"fmt"
	"strings"

	"github.com/lockbench/lockbench/internal/run/sim/simredis/scripting"
)

func init() {
	register(map[string]command{
		"HELLO":           {-1, noScript | notInMulti, hello},
		"AUTH":            {-2, noScript, auth},
		"PING":            {-1, whileSubscribed, ping},
		"ECHO":            {2, 0, func(c *call) error { c.Bulk(c.args[1]); return nil }},
		"SELECT":          {2, 0, selectDatabase},
		"RESET":           {1, noScript | immediate | whileSubscribed, reset},
		"QUIT":            {-1, noScript | immediate | whileSubscribed, quit},
		"CLIENT|ID":       {2, noScript, func(c *call) error { c.Int(c.session.id); return nil }},
		"CLIENT|SETNAME":  {3, noScript, clientSetName},
		"CLIENT|GETNAME":  {2, noScript, clientGetName},
		"CLIENT|SETINFO":  {4, noScript, clientSetInfo},
		"CLIENT|INFO":     {2, noScript, clientInfo},
		"CLIENT|NO-EVICT": {3, noScript, acceptSwitch},
		"CLIENT|NO-TOUCH": {3, noScript, acceptSwitch},
	})
}

// lackingClientCommands are the rest of Redis's. Any other subcommand gets Redis's own
// error, since clients probe for those of other servers when they connect.
var lackingClientCommands = map[string]bool{
	"CLIENT|HELP": true, "CLIENT|KILL": true, "CLIENT|LIST": true, "CLIENT|PAUSE": true, "CLIENT|UNPAUSE": true,
	"CLIENT|REPLY": true, "CLIENT|UNBLOCK": true, "CLIENT|TRACKINGINFO": true,
}

const (
	errWrongPassword errorReply = "WRONGPASS invalid username-password pair or user is disabled."
	errBadName       errorReply = "ERR Client names cannot contain spaces, newlines or special characters."
)

// onlyUser needs no password, and so accepts any.
const onlyUser = "default"

func hello(c *call) error {
	s := c.session
	resp3, name, user := s.resp3, s.name, onlyUser
	if len(c.args) > 1 {
		protocol, err := parseInt(c.args[1])
		if err != nil {
			return errorReply("ERR Protocol version is not an integer or out of range")
		} else if protocol != 2 && protocol != 3 {
			return errorReply("NOPROTO unsupported protocol version")
		}
		resp3 = protocol == 3
	}
	for options := c.args[min(2, len(c.args)):]; len(options) > 0; {
		switch option := strings.ToUpper(options[0]); {
		case option == "AUTH" && len(options) > 2:
			user, options = options[1], options[3:]
		case option == "SETNAME" && len(options) > 1:
			if name, options = options[1], options[2:]; !printable(name) {
				return errBadName
			}
		default:
			return errorReply("ERR Syntax error in HELLO option '" + options[0] + "'")
		}
	}
	if user != onlyUser {
		return errWrongPassword
	}
	s.name, s.resp3, c.RESP3 = name, resp3, resp3
	c.Map(7)
	c.Bulk("server", "redis", "version", scripting.Version, "proto")
	c.Int(s.protocol())
	c.Bulk("id")
	c.Int(s.id)
	c.Bulk("mode", "standalone", "role", map[bool]string{false: "master", true: "replica"}[s.demoted], "modules")
	c.Array(0)
	return nil
}

func (s *Session) protocol() int64 {
	if s.resp3 {
		return 3
	}
	return 2
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' })
}

func auth(c *call) error {
	switch {
	case len(c.args) > 3:
		return errSyntax
	case len(c.args) == 2:
		return errorReply("ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?")
	case c.args[1] != onlyUser:
		return errWrongPassword
	}
	return c.ok()
}

func ping(c *call) error {
	switch {
	case len(c.args) > 2:
		return arityError("ping")
	case !c.RESP3 && !c.inScript && c.session.subscribed():
		c.Strings("pong", strings.Join(c.args[1:], ""))
	case len(c.args) == 2:
		c.Bulk(c.args[1])
	default:
		c.Status("PONG")
	}
	return nil
}

func selectDatabase(c *call) error {
	if c.args[1] != "0" {
		return lacking("SELECT of a database other than 0")
	}
	return c.ok()
}

func reset(c *call) error {
	c.session.reset()
	c.Status("RESET")
	return nil
}

func quit(c *call) error {
	c.session.Close()
	c.session.quit = true
	return c.ok()
}

func clientSetName(c *call) error {
	if !printable(c.args[2]) {
		return errBadName
	}
	c.session.name = c.args[2]
	return c.ok()
}

func clientGetName(c *call) error {
	c.bulkOrNull(c.session.name, c.session.name != "")
	return nil
}

func clientSetInfo(c *call) error {
	attribute, value := c.args[2], c.args[3]
	field := map[string]*string{"LIB-NAME": &c.session.libName, "LIB-VER": &c.session.libVersion}[strings.ToUpper(attribute)]
	if field == nil {
		return errorReply("ERR Unrecognized option '" + attribute + "'")
	} else if !printable(value) {
		return errorReply("ERR " + attribute + " cannot contain spaces, newlines or special characters.")
	}
	*field = value
	return c.ok()
}

// clientInfo leaves out the fields about sockets, buffers and statistics.
func clientInfo(c *call) error {
	s := c.session
	c.Verbatim("txt", fmt.Sprintf("id=%d name=%s db=0 sub=%d psub=%d ssub=%d cmd=client|info user=%s redir=%d resp=%d lib-name=%s lib-ver=%s\n",
		s.id, s.name, len(s.subscribedTo(channels)), len(s.subscribedTo(patterns)), len(s.subscribedTo(shardChannels)),
		onlyUser, s.redirection(), s.protocol(), s.libName, s.libVersion))
	return nil
}

// acceptSwitch is for the settings that matter only when a server runs out of memory.
func acceptSwitch(c *call) error {
	if !strings.EqualFold(c.args[2], "on") && !strings.EqualFold(c.args[2], "off") {
		return errSyntax
	}
	return c.ok()
}
