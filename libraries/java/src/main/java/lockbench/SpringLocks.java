package lockbench;

import io.lettuce.core.resource.ClientResources;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import lockbench.Library.Client;
import lockbench.Library.Hold;
import lockbench.Library.Settings;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;

/** Spring Integration's RedisLockRegistry on Lettuce. As it ships, it polls and never renews. */
final class SpringLocks {
  /** All clients share Lettuce's threads. */
  private static final LettuceClientConfiguration LETTUCE =
      LettuceClientConfiguration.builder().clientResources(ClientResources.create()).build();

  private SpringLocks() {}

  static Client open(Settings settings) {
    if (!List.of("standalone", "replica").contains(settings.topology())) {
      throw new UnsupportedOperationException("topology " + settings.topology());
    }
    var factory = new LettuceConnectionFactory(
        LettuceConnectionFactory.createRedisConfiguration(settings.redis().get(0).toString()),
        LETTUCE);
    factory.start();
    var registry = new RedisLockRegistry(factory, "spring-integration", settings.ttlMs());
    Runnable close = () -> {
      factory.destroy();
      registry.destroy();
    };
    try {
      factory.initConnection(); // Otherwise the first acquire would connect.
    } catch (RuntimeException e) {
      close.run();
      throw e;
    }
    return new Client((key, waitMs) -> acquire(registry.obtain(key), waitMs), close);
  }

  private static Optional<Hold> acquire(Lock lock, long waitMs) throws InterruptedException {
    if (waitMs == Library.FOREVER) {
      lock.lockInterruptibly();
    } else if (!lock.tryLock(waitMs, TimeUnit.MILLISECONDS)) {
      return Optional.empty();
    }
    return Optional.of(new Hold(null, () -> release(lock)));
  }

  private static boolean release(Lock lock) {
    try {
      lock.unlock();
      return true;
    } catch (ConcurrentModificationException e) {
      return false;
    }
  }
}
