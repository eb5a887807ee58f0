package strategies

// setnx is set-nx-ex without the expiry. It is not for production: a holder
// that dies keeps the lock for ever.
func init() {
	register(20, Strategy{
		Name:      "setnx",
		Summary:   "SETNX, then DEL; no expiry",
		Flaw:      "a holder that dies keeps the lock for ever",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: setNX.locker,
	})
}

var setNX = lease{value: constant, release: del, noExpiry: true}
