package lockbench;

import io.lettuce.core.resource.ClientResources;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import lockbench.Library.Client;
import lockbench.Library.Hold;
import lockbench.Library.Settings;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Spring Integration's RedisLockRegistry on Lettuce. */
final class SpringLocks {
  /** All clients share Lettuce's threads. */
  private static final LettuceClientConfiguration LETTUCE =
      LettuceClientConfiguration.builder().clientResources(ClientResources.create()).build();

  private SpringLocks() {}

  /** As it ships, the registry never renews. */
  static Client lease(Settings settings) {
    return open(settings, registry -> {}, () -> {});
  }

  static Client renewing(Settings settings) {
    var scheduler = new ThreadPoolTaskScheduler();
    scheduler.initialize();
    return open(settings, r -> r.setRenewalTaskScheduler(scheduler), scheduler::shutdown);
  }

  private static Client open(Settings settings, Consumer<RedisLockRegistry> setUp, Runnable stop) {
    if (!List.of("standalone", "replica").contains(settings.topology())) {
      throw new UnsupportedOperationException("topology " + settings.topology());
    }
    var factory = new LettuceConnectionFactory(
        LettuceConnectionFactory.createRedisConfiguration(settings.redis().get(0).toString()),
        LETTUCE);
    factory.start();
    var registry = new RedisLockRegistry(factory, "spring-integration", settings.ttlMs());
    setUp.accept(registry);
    Runnable close = () -> {
      stop.run();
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
