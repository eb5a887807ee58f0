package simredis

func init() {
	register(map[string]command{
		"SADD":       {-3, writes, edit(setEvents, unlessNothing)},
		"SREM":       {-3, writes, edit(setEvents, unlessNothing)},
		"SPOP":       {-2, writes, shaped(`any`, popMember)},
		"SCARD":      {2, readsKey, forward},
		"SISMEMBER":  {3, readsKey, forward},
		"SMISMEMBER": {-3, readsKey, forward},
		"SMEMBERS":   {2, readsKey, forward},
	})
}

// popMember takes the least member, where Redis takes any, so that a replica takes the same one.
func popMember(c *call) error {
	key := c.args[1]
	members, err := c.values.ask("SMEMBERS", key)
	if err != nil {
		return err
	} else if len(members.Items) == 0 {
		c.Null()
		return nil
	}
	member := string(members.Items[0].Text)
	c.values.do(false, "SREM", key, member)
	c.edited(key, setEvents, "spop")
	c.Bulk(member)
	return nil
}
