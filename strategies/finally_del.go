package strategies

// finally-del is set-nx-ex with the acquire inside the try block and the DEL in
// its finally block. It is not for production: each attempt that fails deletes
// the holder's key.
func init() {
	register(50, Strategy{
		Name:      "finally-del",
		Summary:   "set-nx-ex with the DEL in a finally block",
		Flaw:      "a failed attempt also runs the DEL",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: lease{value: constant, release: del, releaseAlways: true}.locker,
	})
}
