package lockbench;

import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * A lock library, as the adapter sees it.
 *
 * @param name the library's name and version
 * @param kind fixed, renewing or fenced
 * @param open connects the client of one application server
 */
record Library(String name, String kind, Function<Settings, Client> open) {
  /** The wait of a caller that never gives up. */
  static final long FOREVER = -1;

  /**
   * What lockbench says about one application server.
   *
   * @param redis the lock node, the sentinels or the cluster's seeds
   * @param topology standalone, replica, sentinel or cluster
   * @param master the name by which the sentinels know the primary
   * @param ttlMs the lease to ask for
   */
  record Settings(List<URI> redis, String topology, String master, long ttlMs) {}

  /**
   * One instance of the library's client.
   *
   * @param locker takes its locks
   * @param close shuts it down for good, without waiting for Redis
   */
  record Client(Locker locker, Runnable close) {}

  /** Takes a lock, or returns nothing when the wait runs out. An interrupt must end the wait. */
  interface Locker {
    Optional<Hold> acquire(String key, long waitMs) throws InterruptedException;
  }

  /**
   * A held lock.
   *
   * @param token its fencing token, or null
   * @param release runs on the thread that acquired, and returns false if the lock was not held
   */
  record Hold(Long token, BooleanSupplier release) {}
}
