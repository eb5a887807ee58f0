package faults;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;

/** A TCP proxy that can hold up one direction of one connection. It loses and reorders nothing. */
final class Proxy {
  /** A request or a reply that is held up, along with all that follows it on its connection. */
  record Delay(String text, CountDownLatch begun, CountDownLatch over) {
    void awaitStart() throws InterruptedException {
      begun.await();
    }

    /** Lets it through, and gives it time to arrive. */
    void end() throws InterruptedException {
      over.countDown();
      Thread.sleep(300);
    }
  }

  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
  private final AtomicReference<Delay> next = new AtomicReference<>();

  Proxy(String redisAddress) throws IOException {
    ExecutorService threads = Executors.newCachedThreadPool();
    threads.submit((Callable<Void>) () -> {
      while (true) {
        Socket client = listener.accept();
        Socket redis = Support.dial(redisAddress);
        threads.submit(() -> copy(client, redis));
        threads.submit(() -> copy(redis, client));
      }
    });
  }

  String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  /** Holds up the next request or reply that contains the text. */
  Delay delayNext(String text) {
    Delay delay = new Delay(text, new CountDownLatch(1), new CountDownLatch(1));
    next.set(delay);
    return delay;
  }

  private Void copy(Socket from, Socket to) throws IOException, InterruptedException {
    try (from; to) {
      byte[] buffer = new byte[65536];
      for (int n; (n = from.getInputStream().read(buffer)) > 0; ) {
        Delay delay = next.get();
        if (delay != null && new String(buffer, 0, n, StandardCharsets.UTF_8).contains(delay.text())
            && next.compareAndSet(delay, null)) {
          delay.begun().countDown();
          delay.over().await();
        }
        to.getOutputStream().write(buffer, 0, n);
      }
    }
    return null;
  }
}
