-- KEYS: lock. ARGV: owner, TTL in ms, channel. Returns 1, or 0 if the lock is not the caller's.
local lock, owner = KEYS[1], ARGV[1]
if redis.call('HEXISTS', lock, owner) == 0 then
  return 0
end
if redis.call('HINCRBY', lock, owner, -1) > 0 then
  redis.call('PEXPIRE', lock, ARGV[2])
else
  redis.call('DEL', lock)
  redis.call('PUBLISH', ARGV[3], '0')
end
return 1
