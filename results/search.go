package results

// Search is what a search of one strategy covered and found.
type Search struct{}
