-- KEYS: locks. ARGV: TTL in ms, then an owner for each lock.
-- Returns, for each lock, 1 if it was renewed and 0 if it is not that owner's.
local renewed = {}
for i, lock in ipairs(KEYS) do
  renewed[i] = redis.call('HEXISTS', lock, ARGV[i + 1])
  if renewed[i] == 1 then
    redis.call('PEXPIRE', lock, ARGV[1])
  end
end
return renewed
