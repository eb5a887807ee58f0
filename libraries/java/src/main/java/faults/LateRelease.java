package faults;

import java.util.concurrent.TimeUnit;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisResponseTimeoutException;

/** An unlock() that arrives after its lease has run out frees the same thread's next hold. */
final class LateRelease {
  private LateRelease() {}

  public static void main(String[] args) throws Exception {
    Proxy network = new Proxy(args[0]);
    RedissonClient redisson = Support.redisson(network.address(), 3000);
    final RLock rival = Support.redisson(args[0]).getLock("late-release");
    RLock lock = redisson.getLock("late-release");
    lock.lock(); // This loads the scripts.
    lock.unlock();

    lock.lock();
    final Proxy.Delay release = network.delayNext("redisson_lock__channel");
    try {
      lock.unlock();
    } catch (RedisResponseTimeoutException e) {
      System.out.println("unlock() timed out after 3 s.");
    }
    while (rival.isLocked()) {
      TimeUnit.MILLISECONDS.sleep(100);
    }
    // Any other command takes the stuck connection, so the next lock() gets another.
    redisson.getBucket("late-release:other").getAsync();
    lock.lock();
    boolean before = rival.tryLock();
    release.end();
    Support.finish(!before && rival.tryLock(),
        "another client got the lock 300 ms into a new hold with a lease of 3 s");
  }
}
