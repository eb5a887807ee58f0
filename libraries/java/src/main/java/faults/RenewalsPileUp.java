package faults;

import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.api.redisnode.RedisNode.InfoSection;
import org.redisson.api.redisnode.RedisNodes;

/** Each hold starts a renewal timer that lives on for as long as the client is busy. */
final class RenewalsPileUp {
  private RenewalsPileUp() {}

  public static void main(String[] args) throws Exception {
    RedissonClient redisson = Support.redisson(args[0], 3000);
    RLock lock = redisson.getLock("pile-up");
    for (int request = 0; request < 100; request++) {
      lock.lock();
      Thread.sleep(20);
      lock.unlock();
    }
    lock.lock();
    Support.command(args[0], "CONFIG RESETSTAT");
    Thread.sleep(3000);
    String stats = redisson.getRedisNodes(RedisNodes.SINGLE).getInstance()
        .info(InfoSection.COMMANDSTATS).get("cmdstat_pexpire");
    int renewals = Integer.parseInt(stats.split("[=,]")[1]);
    Support.finish(renewals > 10,
        "one hold was renewed " + renewals + " times in one lease, where 3 would do");
  }
}
