package faults;

import org.redisson.api.RLock;
import org.redisson.client.RedisException;

/**
 * A waiter whose SUBSCRIBE is refused does not hear of it, and sleeps beside a free lock. This
 * needs a Redis that refuses SUBSCRIBE when it is full, as 8.8 does. Older ones do so when busy.
 */
final class RefusedSubscribe {
  private RefusedSubscribe() {}

  public static void main(String[] args) throws Exception {
    RLock holder = Support.redisson(args[0]).getLock("refused");
    RLock waiter = Support.redisson(args[0]).getLock("refused");
    holder.lock();
    Support.command(args[0], "CONFIG SET maxmemory 1");
    Thread request = new Thread(() -> {
      try {
        waiter.lock();
        waiter.unlock();
      } catch (RedisException e) {
        System.out.println("lock() threw " + e);
      }
    });
    request.start();
    Thread.sleep(1000);
    Support.command(args[0], "CONFIG SET maxmemory 0");
    holder.unlock();
    request.join(3000);
    boolean asleep = request.isAlive();
    request.join();
    Support.finish(asleep, "3 s after the release, the waiter had neither the lock nor an error");
  }
}
