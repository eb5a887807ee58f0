// Command lockbench verifies and benchmarks Redis lock strategies.
package main

import "github.com/lockbench/lockbench"

func main() { lockbench.Main() }
