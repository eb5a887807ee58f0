summary: No faults, but a short wait runs out. A buyer without the lock must stay out.
wait: 100ms
work: 50ms
