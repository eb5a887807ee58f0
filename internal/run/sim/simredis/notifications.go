package simredis

import "strings"

func init() {
	register(map[string]command{
		"CONFIG|GET": {-3, noScript, configGet},
		"CONFIG|SET": {-4, noScript, configSet},
	})
}

// eventsSetting is the only setting that the simulator has.
const eventsSetting = "notify-keyspace-events"

// eventClass is a letter of notify-keyspace-events.
type eventClass byte

const (
	genericEvents eventClass = 'g'
	stringEvents  eventClass = '$'
	listEvents    eventClass = 'l'
	setEvents     eventClass = 's'
	hashEvents    eventClass = 'h'
	zsetEvents    eventClass = 'z'
	expiredEvents eventClass = 'x'
	evictedEvents eventClass = 'e'
)

// eventClasses are in the order in which Redis lists them. The letter A stands for all of them.
const eventClasses = "g$lshzxe"

func configGet(c *call) error {
	if len(c.args) != 3 || c.args[2] != eventsSetting {
		return lacking("CONFIG GET " + strings.Join(c.args[2:], " "))
	}
	c.Map(1)
	c.Bulk(eventsSetting, c.keyEvents)
	return nil
}

func configSet(c *call) error {
	if len(c.args) != 4 || !strings.EqualFold(c.args[2], eventsSetting) {
		return lacking("CONFIG SET " + c.args[2])
	}
	letters, known := c.args[3], eventClasses+"KE"
	if strings.Trim(letters, known+"A") != "" {
		return lacking("CONFIG SET " + eventsSetting + " " + letters)
	} else if strings.Contains(letters, "A") {
		known = "AKE"
	}
	c.keyEvents = strings.Map(func(letter rune) rune {
		if strings.ContainsRune(letters, letter) {
			return letter
		}
		return -1
	}, known)
	return c.ok()
}

// notify publishes a keyspace notification, if its class is switched on.
func (n *Node) notify(class eventClass, event, key string) {
	if n.keyEvents == "" || !strings.ContainsAny(n.keyEvents, "A"+string(class)) {
		return
	}
	if strings.Contains(n.keyEvents, "K") {
		n.publish("__keyspace@0__:"+key, event)
	}
	if strings.Contains(n.keyEvents, "E") {
		n.publish("__keyevent@0__:"+event, key)
	}
}
