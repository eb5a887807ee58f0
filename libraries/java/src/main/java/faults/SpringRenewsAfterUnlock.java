package faults;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** When an unlock() fails, a RedisLockRegistry with a renewal scheduler renews for ever. */
final class SpringRenewsAfterUnlock {
  private SpringRenewsAfterUnlock() {}

  public static void main(String[] args) throws Exception {
    var redis = new LettuceConnectionFactory(
        LettuceConnectionFactory.createRedisConfiguration("redis://" + args[0]));
    redis.start();
    var scheduler = new ThreadPoolTaskScheduler();
    scheduler.initialize();
    var registry = new RedisLockRegistry(redis, "spring", 3000);
    registry.setRenewalTaskScheduler(scheduler);

    Lock lock = registry.obtain("lock");
    lock.lock();
    Support.command(args[0], "CONFIG SET min-replicas-to-write 1"); // Redis refuses writes.
    try {
      lock.unlock();
    } catch (DataAccessException e) {
      System.out.println("unlock() threw " + e.getMostSpecificCause());
    }
    Support.command(args[0], "CONFIG SET min-replicas-to-write 0");
    Lock rival = new RedisLockRegistry(redis, "spring", 3000).obtain("lock");
    Support.finish(!rival.tryLock(9, TimeUnit.SECONDS),
        "three leases after unlock(), the lock is still being renewed");
  }
}
