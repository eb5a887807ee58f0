package lockbench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import lockbench.Library.Client;
import lockbench.Library.Hold;
import lockbench.Library.Locker;
import lockbench.Library.Settings;
import org.redisson.Redisson;
import org.redisson.api.RFencedLock;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;

/** Redisson's locks. Of the options that change how they behave, only the TTL is set. */
final class RedissonLocks {
  /** The lease that turns Redisson's watchdog on. */
  private static final long WATCHDOG = -1;

  // All clients share these threads. By default each would start 48 of its own.
  private static final EventLoopGroup EVENT_LOOPS =
      new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
  private static final ExecutorService LISTENERS = Executors.newCachedThreadPool();

  private RedissonLocks() {}

  static Client watchdog(Settings settings) {
    return open(settings, r -> (key, waitMs) -> acquire(r.getLock(key), waitMs, WATCHDOG));
  }

  static Client lease(Settings settings) {
    return open(settings, r -> (key, waitMs) -> acquire(r.getLock(key), waitMs, settings.ttlMs()));
  }

  static Client fair(Settings settings) {
    return open(settings, r -> (key, waitMs) -> acquire(r.getFairLock(key), waitMs, WATCHDOG));
  }

  static Client fenced(Settings settings) {
    return open(settings, r -> (key, waitMs) -> {
      RFencedLock lock = r.getFencedLock(key);
      Long token = waitMs == Library.FOREVER
          ? lock.lockAndGetToken() : lock.tryLockAndGetToken(waitMs, MILLISECONDS);
      return Optional.ofNullable(token).map(t -> new Hold(t, () -> release(lock)));
    });
  }

  private static Optional<Hold> acquire(RLock lock, long waitMs, long leaseMs)
      throws InterruptedException {
    if (waitMs == Library.FOREVER) {
      lock.lockInterruptibly(leaseMs, MILLISECONDS);
    } else if (!lock.tryLock(waitMs, leaseMs, MILLISECONDS)) {
      return Optional.empty();
    }
    return Optional.of(new Hold(null, () -> release(lock)));
  }

  private static boolean release(RLock lock) {
    try {
      lock.unlock();
      return true;
    } catch (IllegalMonitorStateException e) {
      return false;
    }
  }

  private static Client open(Settings settings, Function<RedissonClient, Locker> locker) {
    Config config = new Config().setLockWatchdogTimeout(settings.ttlMs())
        .setEventLoopGroup(EVENT_LOOPS).setExecutor(LISTENERS);
    // Redisson reads the user and the password from a URL, but not the database.
    String[] urls = settings.redis().stream().map(URI::toString).toArray(String[]::new);
    String path = settings.redis().get(0).getPath();
    int database = path.length() > 1 ? Integer.parseInt(path.substring(1)) : 0;
    switch (settings.topology()) {
      case "standalone" -> config.useSingleServer().setAddress(urls[0]).setDatabase(database);
      // The replica's address is not known, and a lock never reads from it.
      case "replica" -> config.useMasterSlaveServers().setMasterAddress(urls[0])
          .setDatabase(database).setReadMode(ReadMode.MASTER);
      case "sentinel" -> config.useSentinelServers().setMasterName(settings.master())
          .setDatabase(database).addSentinelAddress(urls);
      case "cluster" -> config.useClusterServers().addNodeAddress(urls);
      default -> throw new UnsupportedOperationException("topology " + settings.topology());
    }
    RedissonClient redisson = Redisson.create(config);
    return new Client(locker.apply(redisson), () -> redisson.shutdown(0, 0, MILLISECONDS));
  }
}
