package strategies

import "strconv"

// thread-id is token-lua with the worker's number as its token. It is not for
// production: every server has a worker 1, and each passes for the others.
func init() {
	register(70, Strategy{
		Name:      "thread-id",
		Summary:   "token-lua with the worker's number as its token",
		Flaw:      "the token repeats from server to server",
		Kind:      Fixed,
		Nodes:     1,
		NewLocker: lease{value: workerNumber, release: delIfOwner}.locker,
	})
}

func workerNumber(claim Claim) string { return strconv.Itoa(claim.Worker) }
