package lockbench;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** The adapter's side of lockbench's protocol, which docs/exec.md describes. */
final class Adapter {
  private record Hello(String hello, String kind, int protocol) {}

  private record Request(long id, String op, String server, List<URI> redis, String topology,
      String master, String worker, String key, long ttlMs, long waitMs) {}

  /** Fields that are null are left out. */
  private record Answer(long id, Boolean ok, Long validMs, Long token, String error) {
    Answer(long id, boolean ok) {
      this(id, ok, null, null, null);
    }
  }

  private final Gson json = new GsonBuilder()
      .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES).create();
  private final Executor background = Executors.newCachedThreadPool();
  private final Map<String, CompletableFuture<Server>> servers = new ConcurrentHashMap<>();
  private final Library library;

  Adapter(Library library) {
    this.library = library;
  }

  /** Answers requests until the input ends. This thread never waits for the library. */
  void serve() throws IOException {
    // A machine that is too busy to finish this in time gets its hello anyway.
    CompletableFuture.runAsync(this::warmUp, background)
        .completeOnTimeout(null, 10, TimeUnit.SECONDS).join();
    say(new Hello(library.name(), library.kind(), 2));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      if (!line.isBlank()) {
        Request request = json.fromJson(line, Request.class);
        answer(request).thenAccept(this::say);
      }
    }
  }

  /** Takes a client through its life, since a cold JVM's first calls would look like a pause. */
  private void warmUp() {
    try (var redis = new StubRedis(background)) {
      rehearse("open", redis, null);
      for (String key : List.of(StubRedis.ONE, StubRedis.NIL)) {
        rehearse("acquire", redis, key);
        rehearse("release", redis, key);
      }
      rehearse("close", redis, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The outcome does not matter: a library that the stub cannot satisfy only starts colder. */
  private void rehearse(String op, StubRedis redis, String key) {
    var request = new Request(
        0, op, "warm-up", List.of(redis.url()), "standalone", null, "w", key, 1000, 100);
    json.toJson(answer(request).join());
  }

  private CompletableFuture<Answer> answer(Request request) {
    return handle(request).exceptionally(e -> {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      return new Answer(request.id(), null, null, null, cause.toString());
    });
  }

  private CompletableFuture<Answer> handle(Request r) {
    Answer ok = new Answer(r.id(), true);
    return switch (r.op()) {
      case "ping" -> CompletableFuture.completedFuture(ok);
      case "open" -> open(r).thenApply(server -> ok);
      case "acquire" -> server(r).thenCompose(s -> s.acquire(r.worker(), r.key(), r.waitMs()))
          .thenApply(hold -> hold.map(h -> new Answer(r.id(), true, r.ttlMs(), h.token(), null))
              .orElse(new Answer(r.id(), false)));
      case "release" -> server(r).thenCompose(s -> s.release(r.worker(), r.key()))
          .thenApply(freed -> new Answer(r.id(), freed));
      case "close" -> close(r).thenApply(closed -> ok);
      default -> CompletableFuture.failedFuture(new UnsupportedOperationException(r.op()));
    };
  }

  private CompletableFuture<Server> open(Request r) {
    var settings = new Library.Settings(r.redis(), r.topology(), r.master(), r.ttlMs());
    CompletableFuture<Server> server =
        CompletableFuture.supplyAsync(() -> new Server(library.open().apply(settings)), background);
    servers.put(r.server(), server);
    return server;
  }

  private CompletableFuture<Server> server(Request r) {
    return servers.getOrDefault(
        r.server(), CompletableFuture.failedFuture(new IllegalStateException("no such server")));
  }

  /** A server that failed to open has nothing to close. */
  private CompletableFuture<Void> close(Request r) {
    CompletableFuture<Server> server = server(r).exceptionally(e -> null);
    servers.remove(r.server());
    return server.thenAcceptAsync(s -> {
      if (s != null) {
        s.close();
      }
    }, background);
  }

  private void say(Record message) {
    System.out.writeBytes((json.toJson(message) + "\n").getBytes(StandardCharsets.UTF_8));
  }
}
