package strategies

// none takes no lock. It is the control, and not for production: it shows that
// the workload does corrupt an unguarded stock.
func init() {
	register(0, Strategy{
		Name:    "none",
		Summary: "No lock: the control",
		Flaw:    "concurrent buyers read the same stock",
		Kind:    LockFree,
	})
}
