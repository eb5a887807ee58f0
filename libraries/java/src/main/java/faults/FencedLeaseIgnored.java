package faults;

import java.util.concurrent.TimeUnit;
import org.redisson.api.RFencedLock;

/** RFencedLock.lockAndGetToken(leaseTime, unit) ignores its lease. */
final class FencedLeaseIgnored {
  private FencedLeaseIgnored() {}

  public static void main(String[] args) throws Exception {
    RFencedLock lock = Support.redisson(args[0]).getFencedLock("fenced-lease");
    lock.lockAndGetToken(1, TimeUnit.SECONDS);
    Thread.sleep(2000);
    Support.finish(lock.isLocked(),
        "2 s into a lease of 1 s, the lock has " + lock.remainTimeToLive() + " ms left");
  }
}
