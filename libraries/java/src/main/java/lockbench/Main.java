package lockbench;

import java.io.IOException;
import java.util.ResourceBundle;

/** Runs the adapter that its argument names. To test a lock of your own, add a case here. */
public final class Main {
  private Main() {}

  /** Serves lockbench until standard input ends. */
  public static void main(String[] args) throws IOException {
    ResourceBundle versions = ResourceBundle.getBundle("lockbench.versions");
    String redisson = "Redisson " + versions.getString("redisson");
    String spring = "Spring Integration " + versions.getString("spring-integration");
    Library library = switch (args.length == 1 ? args[0] : "") {
      case "java-redisson" ->
          new Library(redisson + " RLock", "renewing", RedissonLocks::watchdog);
      case "java-redisson-lease" ->
          new Library(redisson + " RLock with a lease", "fixed", RedissonLocks::lease);
      case "java-redisson-fair" ->
          new Library(redisson + " fair lock", "renewing", RedissonLocks::fair);
      case "java-redisson-fenced" ->
          new Library(redisson + " RFencedLock", "fenced", RedissonLocks::fenced);
      case "spring-integration" ->
          new Library(spring + " RedisLockRegistry", "fixed", SpringLocks::lease);
      case "spring-integration-renewing" ->
          new Library(spring + " RedisLockRegistry, renewed", "renewing", SpringLocks::renewing);
      default -> null;
    };
    if (library == null) {
      System.err.println("Name one adapter: java-redisson, java-redisson-lease,"
          + " java-redisson-fair, java-redisson-fenced, spring-integration"
          + " or spring-integration-renewing.");
      System.exit(2);
    }
    new Adapter(library).serve();
    System.exit(0); // The libraries' threads would keep the JVM alive.
  }
}
