package sim

import "time"

// step is something that the scheduler does at a time. One with no do only wakes the scheduler.
type step struct {
	at     time.Duration
	serial uint64
	owner  *server
	do     func()
	// random says that at was drawn to the nanosecond.
	random bool
	// replyAt is set on a command's arrival at a node, and is when its reply will be back.
	replyAt time.Duration
}

func (a *step) before(b *step) bool { return a.at < b.at || a.at == b.at && a.serial < b.serial }

// agenda is a binary heap of steps. container/heap would allocate for each.
type agenda []step

func (a *agenda) push(s step) {
	*a = append(*a, s)
	heap, i := *a, len(*a)-1
	for ; i > 0 && s.before(&heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = s
}

func (a *agenda) pop() step {
	heap, size := *a, len(*a)-1
	first, last, i := heap[0], heap[size], 0
	for child := 1; child < size; child = 2*i + 1 {
		if child+1 < size && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&last) {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], heap[size] = last, step{}
	*a = heap[:size]
	return first
}
