// This is lockbench with the Go libraries beside the built-in strategies.
package main

import (
	"github.com/lockbench/lockbench"
	"github.com/lockbench/lockbench/libraries/golang"
)

func main() { lockbench.Main(golang.Strategies...) }
