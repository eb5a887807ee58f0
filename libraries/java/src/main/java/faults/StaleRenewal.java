package faults;

import java.util.concurrent.TimeUnit;
import org.redisson.api.RLock;

/** The reply to a renewal that crossed an unlock() turns off the watchdog of the next hold. */
final class StaleRenewal {
  private StaleRenewal() {}

  public static void main(String[] args) throws Exception {
    Proxy network = new Proxy(args[0]);
    final RLock rival = Support.redisson(args[0]).getLock("stale-renewal");
    RLock lock = Support.redisson(network.address(), 6000).getLock("stale-renewal");
    lock.lock();
    Thread.sleep(3000); // The first renewal loads its script.

    Proxy.Delay renewal = network.delayNext("stale-renewal");
    renewal.awaitStart();
    lock.unlock();
    Proxy.Delay notHeld = network.delayNext("*1\r\n:0\r\n");
    renewal.end();
    lock.lock();
    notHeld.end();
    Support.finish(rival.tryLock(10, TimeUnit.SECONDS),
        "another client got the lock from a live holder, after one round trip took 300 ms");
  }
}
