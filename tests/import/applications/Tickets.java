import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.Random;
import java.util.UUID;

/** A box office on pgJDBC. It takes a URL and a count, and prints how many of each kind ran. */
public class Tickets {
  static final Random draw = new Random(1);

  static PreparedStatement bind(PreparedStatement statement, Object... values) throws SQLException {
    for (int i = 0; i < values.length; ++i) statement.setObject(i + 1, values[i]);
    return statement;
  }

  static void run(Connection connection, String sql, Object... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, values).execute();
    }
  }

  static void book(Connection connection) throws SQLException {
    connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
    connection.setAutoCommit(false);
    int show = 1 + draw.nextInt(10);
    run(connection, "UPDATE shows SET sold = sold + ? WHERE id = ?", 2, show);
    String sql = "INSERT INTO bookings (show_id, reference) VALUES (?, ?)";
    try (PreparedStatement insert = connection.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS)) {
      bind(insert, show, UUID.randomUUID()).execute();
      ResultSet keys = insert.getGeneratedKeys();
      keys.next();
      Savepoint savepoint = connection.setSavepoint();
      try (PreparedStatement seats = connection.prepareStatement("INSERT INTO seats VALUES (?, ?)")) {
        for (int seat = 1; seat <= 2; ++seat) bind(seats, keys.getObject("id"), seat).addBatch();
        seats.executeBatch();
      }
      connection.releaseSavepoint(savepoint);
    }
    connection.commit();
    connection.setAutoCommit(true);
  }

  public static void main(String[] arguments) throws SQLException {
    int booked = 0;
    int viewed = 0;
    try (Connection writer = DriverManager.getConnection(arguments[0]);
        Connection reader = DriverManager.getConnection(arguments[0])) {
      while (booked + viewed < Integer.parseInt(arguments[1])) {
        if (draw.nextInt(3) == 0) {
          book(writer);
          ++booked;
        } else {
          reader.isValid(10);
          run(reader, "SELECT ? - sold FROM shows WHERE id = ?", 100 + draw.nextInt(9), 1 + draw.nextInt(10));
          ++viewed;
        }
      }
    }
    System.out.printf("{\"book\": %d, \"view\": %d}%n", booked, viewed);
  }
}
