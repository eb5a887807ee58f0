-- KEYS: stock, receipt. ARGV: the receipt's TTL in ms.
-- Returns the stock that the sale left, or -1 if sold out. A resend gets the same answer.
local receipt = redis.call('GET', KEYS[2])
if receipt then
  return tonumber(receipt)
end
if tonumber(redis.call('GET', KEYS[1]) or 0) <= 0 then
  return -1
end
local left = redis.call('DECR', KEYS[1])
redis.call('SET', KEYS[2], left, 'PX', ARGV[1])
return left
