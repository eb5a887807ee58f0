-- KEYS: stock, fence. ARGV: fencing token, owner. Returns {1, stock}, or {0, fence} if refused.
-- The owner tells a resent read from a second holder that got the same token
-- from a lock node that had lost its counter.
local seen = redis.call('HMGET', KEYS[2], 'token', 'owner')
local fence = tonumber(seen[1] or 0)
if tonumber(ARGV[1]) > fence then
  redis.call('HSET', KEYS[2], 'token', ARGV[1], 'owner', ARGV[2])
elseif seen[1] ~= ARGV[1] or seen[2] ~= ARGV[2] then
  return {0, fence}
end
return {1, tonumber(redis.call('GET', KEYS[1]) or 0)}
