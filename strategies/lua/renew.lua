-- KEYS: lock. ARGV: token, TTL in ms. Returns 1, or 0 if the lock is not the caller's.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return 0
end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
