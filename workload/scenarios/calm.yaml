summary: Three servers and no faults. The lock must be shared between them.
