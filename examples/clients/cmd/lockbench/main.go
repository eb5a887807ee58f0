// This is lockbench with the locks of package clients beside the built-in ones.
package main

import (
	"github.com/lockbench/lockbench"
	"github.com/lockbench/lockbench/examples/clients"
)

func main() { lockbench.Main(clients.Strategies()...) }
