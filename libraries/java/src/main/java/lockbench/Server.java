package lockbench;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import lockbench.Library.Client;
import lockbench.Library.Hold;

/**
 * One application server: a client, and the threads that use it.
 *
 * <p>A Java lock belongs to a thread, so each worker keeps one thread for all its requests, as in
 * a pool. It gets another only while that one still serves an acquire whose buyer has given up.
 */
final class Server {
  private record Holder(String worker, String key) {}

  private record Holding(ExecutorService thread, Hold hold) {}

  private final Client client;
  private final Map<Holder, Holding> holdings = new ConcurrentHashMap<>();
  private final List<ExecutorService> threads = new ArrayList<>();
  private final Map<String, Deque<ExecutorService>> idle = new HashMap<>();

  Server(Client client) {
    this.client = client;
  }

  CompletableFuture<Optional<Hold>> acquire(String worker, String key, long waitMs) {
    ExecutorService thread = take(worker);
    return CompletableFuture.supplyAsync(() -> {
      try {
        return client.locker().acquire(key, waitMs);
      } catch (InterruptedException e) {
        throw new CompletionException(e);
      }
    }, thread).whenComplete((hold, failure) -> {
      if (failure == null && hold.isPresent()) {
        holdings.put(new Holder(worker, key), new Holding(thread, hold.get()));
      } else {
        giveBack(worker, thread);
      }
    });
  }

  CompletableFuture<Boolean> release(String worker, String key) {
    Holding holding = holdings.remove(new Holder(worker, key));
    if (holding == null) {
      throw new IllegalStateException(worker + " did not acquire " + key);
    }
    return CompletableFuture.supplyAsync(holding.hold().release()::getAsBoolean, holding.thread())
        .whenComplete((freed, failure) -> giveBack(worker, holding.thread()));
  }

  /** The client goes first, so that an interrupted thread can send nothing more. */
  void close() {
    client.close().run();
    synchronized (this) {
      threads.forEach(ExecutorService::shutdownNow);
    }
  }

  private synchronized ExecutorService take(String worker) {
    ExecutorService thread = idle.computeIfAbsent(worker, w -> new ArrayDeque<>()).poll();
    if (thread == null) {
      thread = Executors.newSingleThreadExecutor();
      threads.add(thread);
    }
    return thread;
  }

  private synchronized void giveBack(String worker, ExecutorService thread) {
    idle.get(worker).push(thread);
  }
}
