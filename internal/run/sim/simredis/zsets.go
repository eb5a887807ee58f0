package simredis

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lockbench/lockbench/internal/run/resp"
)

func init() {
	const byScore = `(WITHSCORES | LIMIT nat int)*`
	register(map[string]command{
		"ZCARD":            {2, readsKey, forward},
		"ZCOUNT":           {4, readsKey, shaped(`any bound bound`, forward)},
		"ZRANK":            {-3, readsKey, shaped(`any any`, forward)},
		"ZREVRANK":         {-3, readsKey, shaped(`any any`, forward)},
		"ZSCORE":           {3, readsKey, readScore},
		"ZRANGE":           {-4, readsKey, shaped(`any (int int REV? WITHSCORES? | bound bound BYSCORE REV? `+byScore+`)`, readRange)},
		"ZREVRANGE":        {-4, readsKey, shaped(`any int int WITHSCORES?`, readRange)},
		"ZRANGEBYSCORE":    {-4, readsKey, shaped(`any bound bound `+byScore, readRange)},
		"ZREVRANGEBYSCORE": {-4, readsKey, shaped(`any bound bound `+byScore, readRange)},
		"ZADD":             {-4, writes, shaped(`any (NX | XX? (GT|LT)?) CH? (float any)+`, addScores)},
		"ZINCRBY":          {4, writes, shaped(`any float any`, incrementScore)},
		"ZREM":             {-3, writes, edit(zsetEvents, unlessNothing)},
		"ZREMRANGEBYRANK":  {4, writes, shaped(`any int int`, edit(zsetEvents, unlessNothing))},
		"ZREMRANGEBYSCORE": {4, writes, shaped(`any bound bound`, edit(zsetEvents, unlessNothing))},
		"ZPOPMIN":          {-2, writes, shaped(`any pos?`, popScores)},
		"ZPOPMAX":          {-2, writes, shaped(`any pos?`, popScores)},
		"BZPOPMIN":         {-3, writes, blockingPop("zset", popScore("zpopmin"))},
		"BZPOPMAX":         {-3, writes, blockingPop("zset", popScore("zpopmax"))},
	})
}

// parseScore reads a score that has passed a shape, or that miniredis wrote.
func parseScore(text string) float64 {
	score, _ := strconv.ParseFloat(text, 64)
	return score
}

func (c *call) scoreOf(member string) (score float64, exists bool, err error) {
	reply, err := c.values.ask("ZSCORE", c.args[1], member)
	return parseScore(string(reply.Text)), !reply.Null, err
}

func readScore(c *call) error {
	score, exists, err := c.scoreOf(c.args[2])
	if err == nil && exists {
		c.Double(score)
	} else if err == nil {
		c.Null()
	}
	return err
}

// addScores decides for each member in turn, since the reply does not say whether a score changed.
func addScores(c *call) error {
	key, pairs, options := c.args[1], c.args[2:], map[string]bool{}
	for ; !decimal.MatchString(pairs[0]); pairs = pairs[1:] {
		options[strings.ToUpper(pairs[0])] = true
	}
	var added, updated int64
	for pair := range slices.Chunk(pairs, 2) {
		score := parseScore(pair[0])
		switch old, exists, err := c.scoreOf(pair[1]); {
		case err != nil:
			return err
		case !exists && !options["XX"]:
			added++
		case exists && !options["NX"] && (score > old && !options["LT"] || score < old && !options["GT"]):
			updated++
		default:
			continue
		}
		c.setScore(pair[1], score)
	}
	if added+updated > 0 {
		c.edited(key, zsetEvents, "zadd")
	}
	if options["CH"] {
		added += updated
	}
	c.Int(added)
	return nil
}

// setScore stores -0 as 0, as Redis does in a small sorted set.
func (c *call) setScore(member string, score float64) {
	_, _ = c.values.ZAdd(c.args[1], score+0, member) // scoreOf has checked the key's type.
}

func incrementScore(c *call) error {
	old, exists, err := c.scoreOf(c.args[3])
	score := parseScore(c.args[2])
	if exists {
		score += old
	}
	switch {
	case err != nil:
		return err
	case math.IsNaN(score):
		return errorReply("ERR resulting score is not a number (NaN)")
	case !exists || score != old:
		c.setScore(c.args[3], score)
		c.edited(c.args[1], zsetEvents, "zincr")
	}
	c.Double(score)
	return nil
}

func readRange(c *call) error {
	if !slices.ContainsFunc(c.args[4:], func(option string) bool { return strings.EqualFold(option, "WITHSCORES") }) {
		return forward(c)
	}
	reply, err := c.values.ask(c.args...)
	if err == nil {
		c.scoredMembers(reply.Items, c.RESP3)
	}
	return err
}

// scoredMembers writes members and their scores, either in one array or in an array for each pair.
func (c *call) scoredMembers(items []resp.Value, nested bool) {
	if nested {
		c.Array(len(items) / 2)
	} else {
		c.Array(len(items))
	}
	for pair := range slices.Chunk(items, 2) {
		if nested {
			c.Array(2)
		}
		c.scoredMember(pair)
	}
}

func (c *call) scoredMember(pair []resp.Value) {
	c.Bulk(string(pair[0].Text))
	c.Double(parseScore(string(pair[1].Text)))
}

func popScores(c *call) error {
	reply, err := c.values.ask(c.args...)
	if err != nil {
		return err
	} else if len(reply.Items) > 0 {
		c.edited(c.args[1], zsetEvents, strings.ToLower(c.args[0]))
	}
	c.scoredMembers(reply.Items, c.RESP3 && len(c.args) > 2)
	return nil
}

func popScore(command string) func(c *call, key string) {
	return func(c *call, key string) {
		reply, _ := c.values.ask(command, key)
		c.edited(key, zsetEvents, command)
		c.Array(3)
		c.Bulk(key)
		c.scoredMember(reply.Items)
	}
}
