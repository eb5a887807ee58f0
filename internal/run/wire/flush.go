package wire

import "github.com/lockbench/lockbench/workload"

// ForgetScripts makes a node look to this run as if its script cache were empty, whatever
// other runs have loaded there. A lock then sends the same commands as to a fresh node.
func (l *Link) ForgetScripts(node workload.NodeID) { l.scripts.flush(node) }
