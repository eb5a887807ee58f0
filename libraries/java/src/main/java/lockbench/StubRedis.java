package lockbench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executor;

/**
 * Just enough of Redis for a client to connect and try a lock, so that the JVM loads its classes.
 * A command that names the key ONE gets the reply 1, and most others get nil. Whichever of the two
 * a library takes for success, it then runs both its winning and its waiting code.
 */
final class StubRedis implements AutoCloseable {
  static final String ONE = "stub-one";
  static final String NIL = "stub-nil";

  private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));

  StubRedis(Executor threads) throws IOException {
    threads.execute(() -> {
      try {
        while (true) {
          Socket connection = listener.accept();
          threads.execute(() -> serve(connection));
        }
      } catch (IOException e) {
        // The listener was closed.
      }
    });
  }

  URI url() {
    return URI.create("redis://127.0.0.1:" + listener.getLocalPort());
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }

  /** A command is a line with the number of its words, and then two lines for each word. */
  private static void serve(Socket connection) {
    try (connection) {
      var in = new BufferedReader(
          new InputStreamReader(connection.getInputStream(), StandardCharsets.UTF_8));
      for (String header = in.readLine(); header != null; header = in.readLine()) {
        List<String> words = new ArrayList<>();
        for (int left = Integer.parseInt(header.substring(1)); left > 0; left--) {
          in.readLine();
          words.add(in.readLine());
        }
        connection.getOutputStream().write(reply(words).getBytes(StandardCharsets.UTF_8));
      }
    } catch (IOException e) {
      // The client has gone.
    }
  }

  private static String reply(List<String> words) {
    String name = words.get(0).toLowerCase(Locale.ROOT);
    return switch (name) {
      case "hello" -> "-ERR unknown command 'HELLO'\r\n";
      case "ping" -> "+PONG\r\n";
      case "subscribe", "unsubscribe" -> "*3\r\n" + bulk(name) + bulk(words.get(1)) + ":1\r\n";
      default -> words.toString().contains(ONE) ? ":1\r\n" : "$-1\r\n";
    };
  }

  private static String bulk(String text) {
    return "$" + text.length() + "\r\n" + text + "\r\n";
  }
}
