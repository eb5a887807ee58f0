-- KEYS: lock, latch, channel. ARGV: owner, TTL in ms, the latch's TTL in ms.
-- Returns 1 if it freed the lock, 0 if entries remain, and nil if the lock is not the caller's.
-- The latch keeps that answer, so that a repeat of the same call undoes no second entry.
local lock, latch, owner = KEYS[1], KEYS[2], ARGV[1]
local earlier = redis.call('GET', latch)
if earlier then
  return tonumber(earlier)
end
if redis.call('HEXISTS', lock, owner) == 0 then
  return nil
end
local freed = 0
if redis.call('HINCRBY', lock, owner, -1) > 0 then
  redis.call('PEXPIRE', lock, ARGV[2])
else
  freed = 1
  redis.call('DEL', lock)
  redis.call('PUBLISH', KEYS[3], '0')
end
redis.call('SET', latch, freed, 'PX', ARGV[3])
return freed
