summary: One server and no faults. Even an in-process mutex is enough.
servers: 1
