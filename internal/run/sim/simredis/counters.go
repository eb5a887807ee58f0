package simredis

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

func init() {
	register(map[string]command{
		"INCR":        {2, writes, func(c *call) error { return c.increment(1) }},
		"DECR":        {2, writes, func(c *call) error { return c.increment(-1) }},
		"INCRBY":      {3, writes, incrementBy},
		"DECRBY":      {3, writes, incrementBy},
		"INCRBYFLOAT": {3, writes, shaped(`any float`, incrementByFloat)},
	})
}

func incrementBy(c *call) error {
	by, err := parseInt(c.args[2])
	switch {
	case err != nil:
		return err
	case c.args[0] == "INCRBY":
		return c.increment(by)
	case by == math.MinInt64:
		return errorReply("ERR decrement would overflow")
	}
	return c.increment(-by)
}

func (c *call) increment(by int64) error {
	key := c.args[1]
	text, exists, err := c.text(key)
	if err != nil {
		return err
	}
	sum, err := add(text, exists, by, errNotInteger)
	if err == nil {
		c.store(key, strconv.FormatInt(sum, 10), c.deadlineOf(key), "incrby")
		c.Int(sum)
	}
	return err
}

// add adds to a counter, which is 0 if it does not exist.
func add(counter string, exists bool, by int64, notInteger error) (int64, error) {
	if !exists {
		return by, nil
	}
	n, err := parseInt(counter)
	if err != nil {
		return 0, notInteger
	} else if (n+by > n) != (by > 0) {
		return 0, errorReply("ERR increment or decrement would overflow")
	}
	return n + by, nil
}

// incrementByFloat works in the 64 binary digits of a long double, as Redis does on x86.
func incrementByFloat(c *call) error {
	key := c.args[1]
	text, exists, err := c.text(key)
	if err != nil {
		return err
	} else if !exists {
		text = "0"
	}
	sum := new(big.Float).SetPrec(64)
	for _, term := range []string{text, c.args[2]} {
		f, _, err := big.ParseFloat(term, 10, 64, big.ToNearestEven)
		if err != nil || f.IsInf() || !decimal.MatchString(term) {
			return lacking("INCRBYFLOAT of what is not a finite decimal number")
		}
		sum.Add(sum, f)
	}
	if text = strings.TrimSuffix(strings.TrimRight(sum.Text('f', 17), "0"), "."); text == "-0" {
		text = "0"
	}
	c.store(key, text, c.deadlineOf(key), "incrbyfloat")
	c.Bulk(text)
	return nil
}
