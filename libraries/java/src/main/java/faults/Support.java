package faults;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * What the reproductions share. None uses lockbench. Each takes the HOST:PORT of a Redis server
 * that nothing else is using, and prints FAULT and exits with 1 if it sees its fault.
 */
final class Support {
  private Support() {}

  /** Connects a client with Redisson's defaults. */
  static RedissonClient redisson(String address) {
    return redisson(address, new Config().getLockWatchdogTimeout());
  }

  /** A shorter lease only saves waiting. */
  static RedissonClient redisson(String address, long leaseMs) {
    Config config = new Config().setLockWatchdogTimeout(leaseMs);
    config.useSingleServer().setAddress("redis://" + address);
    return Redisson.create(config);
  }

  static Socket dial(String address) throws IOException {
    URI uri = URI.create("redis://" + address);
    return new Socket(uri.getHost(), uri.getPort());
  }

  /** Sends Redis one command, and returns the first line of the reply. */
  static String command(String address, String command) throws IOException {
    try (Socket redis = dial(address)) {
      redis.getOutputStream().write((command + "\r\n").getBytes(StandardCharsets.UTF_8));
      return new BufferedReader(
          new InputStreamReader(redis.getInputStream(), StandardCharsets.UTF_8)).readLine();
    }
  }

  static void finish(boolean seen, String fault) {
    System.out.println((seen ? "FAULT: " : "Not seen: ") + fault);
    System.exit(seen ? 1 : 0);
  }
}
