-- KEYS: stock, fence, receipt. ARGV: fencing token, owner, new stock, the receipt's TTL in ms.
-- Returns 1 if this write has been made, now or before, and 0 if it never will be.
if redis.call('EXISTS', KEYS[3]) == 1 then
  return 1
end
local seen = redis.call('HMGET', KEYS[2], 'token', 'owner')
if seen[1] ~= ARGV[1] or seen[2] ~= ARGV[2] then
  return 0
end
redis.call('SET', KEYS[1], ARGV[3])
redis.call('SET', KEYS[3], ARGV[3], 'PX', ARGV[4])
return 1
