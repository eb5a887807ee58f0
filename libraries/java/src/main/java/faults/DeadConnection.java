package faults;

import java.util.concurrent.TimeUnit;
import org.redisson.api.RLock;

/** With every default, one silent connection out of 24 makes the watchdog lose its lock. */
final class DeadConnection {
  private DeadConnection() {}

  public static void main(String[] args) throws Exception {
    Proxy network = new Proxy(args[0]);
    RLock rival = Support.redisson(args[0]).getLock("dead-connection");
    Support.redisson(network.address()).getLock("dead-connection").lock();
    network.delayNext("dead-connection"); // The first renewal, and that connection only.
    Support.finish(rival.tryLock(40, TimeUnit.SECONDS),
        "another client got the lock while its holder had 23 healthy connections");
  }
}
