package strategies

// redisson-lease is Redisson's lock(lease) and tryLock(wait, lease). Naming a
// lease turns the watchdog off.
func init() {
	register(130, Strategy{
		Name:      "redisson-lease",
		Summary:   "Redisson's RLock protocol with a fixed lease: no watchdog",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: func(cfg Config) Locker { return newRLock(cfg).acquire },
	})
}
