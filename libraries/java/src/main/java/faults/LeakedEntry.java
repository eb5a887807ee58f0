package faults;

import org.redisson.api.RLock;
import org.redisson.client.RedisResponseTimeoutException;

/** After one lock() has timed out, that thread's unlock() no longer frees the lock. */
final class LeakedEntry {
  private LeakedEntry() {}

  public static void main(String[] args) throws Exception {
    RLock lock = Support.redisson(args[0]).getLock("leaked-entry");
    lock.lock(); // This loads the scripts.
    lock.unlock();

    Support.command(args[0], "CLIENT PAUSE 5000");
    try {
      lock.lock();
    } catch (RedisResponseTimeoutException e) {
      System.out.println("lock() timed out after 3 s, so this thread does not call unlock().");
    }
    for (int request = 0; request < 3; request++) {
      lock.lock();
      lock.unlock();
    }
    RLock rival = Support.redisson(args[0]).getLock("leaked-entry");
    Support.finish(!rival.tryLock(), "after three clean pairs of lock() and unlock(), nobody else"
        + " can have the lock for " + rival.remainTimeToLive() + " ms");
  }
}
