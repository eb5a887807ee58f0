package faults;

import java.util.concurrent.TimeUnit;
import org.redisson.api.RLock;
import org.redisson.client.RedisException;

/** A thread that is interrupted during its attempt is told that it failed, and holds for ever. */
final class InterruptedAcquire {
  private InterruptedAcquire() {}

  public static void main(String[] args) throws Exception {
    final RLock rival = Support.redisson(args[0]).getLock("interrupted");
    RLock lock = Support.redisson(args[0], 3000).getLock("interrupted");
    Support.command(args[0], "CLIENT PAUSE 1500");
    Thread request = new Thread(() -> {
      try {
        lock.lockInterruptibly();
        lock.unlock();
      } catch (InterruptedException | RedisException e) {
        System.out.println("lockInterruptibly() threw " + e);
      }
    });
    request.start();
    Thread.sleep(500);
    request.interrupt();
    request.join();
    Thread.sleep(2000);
    Support.finish(!rival.tryLock(9, TimeUnit.SECONDS),
        "three leases after its thread ended, the lock is still being renewed");
  }
}
