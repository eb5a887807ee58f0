package faults;

import java.util.concurrent.TimeUnit;
import org.redisson.api.RLock;

/** A waiter that is interrupted keeps its place in a fair lock's queue, and blocks all others. */
final class FairWaiterStays {
  private FairWaiterStays() {}

  public static void main(String[] args) throws Exception {
    RLock holder = Support.redisson(args[0]).getFairLock("fair");
    RLock waiter = Support.redisson(args[0]).getFairLock("fair");
    holder.lock();
    Thread request = new Thread(() -> {
      try {
        waiter.lockInterruptibly();
        waiter.unlock();
      } catch (InterruptedException e) {
        System.out.println("lockInterruptibly() threw " + e);
      }
    });
    request.start();
    Thread.sleep(1000);
    request.interrupt();
    request.join();
    holder.unlock();
    Support.finish(!holder.tryLock(8, TimeUnit.SECONDS) && !holder.isLocked(),
        "nobody holds the lock or waits for it, and a newcomer is refused for 8 s");
  }
}
