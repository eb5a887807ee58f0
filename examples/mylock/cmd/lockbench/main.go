// Command lockbench is the whole command line, with mylock beside the built-in strategies.
package main

import (
	"github.com/lockbench/lockbench"
	"github.com/lockbench/lockbench/examples/mylock"
)

func main() { lockbench.Main(mylock.Strategy) }
