-- KEYS: lock. ARGV: owner, TTL in ms. Returns nil, or the PTTL of another's lock.
local lock, owner = KEYS[1], ARGV[1]
if redis.call('EXISTS', lock) == 1 and redis.call('HEXISTS', lock, owner) == 0 then
  return redis.call('PTTL', lock)
end
redis.call('HINCRBY', lock, owner, 1)
redis.call('PEXPIRE', lock, ARGV[2])
return nil
