package referee.kit;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.util.Optional;
import referee.v1.Action;
import referee.v1.End;
import referee.v1.Event;
import referee.v1.Start;
import referee.v1.Turn;

/** Reads an open game's own values. {@code Gson.fromJson} turns one into a record of your own. */
public final class OpenGame {
  private OpenGame() {}

  /** Gives all that this seat may know. The game's rules say what it holds. */
  public static JsonElement state(Turn turn) {
    return JsonParser.parseString(turn.getStateJson());
  }

  /** Gives this seat's last state. */
  public static JsonElement state(End end) {
    return JsonParser.parseString(end.getStateJson());
  }

  /** Gives all of the game's options. */
  public static JsonObject options(Start match) {
    return JsonParser.parseString(match.getOptionsJson()).getAsJsonObject();
  }

  /** Gives a move's value, which is a string if it is text, or nothing for another action. */
  public static Optional<JsonElement> moveValue(Action action) {
    return switch (action.getKindCase()) {
      case MOVE -> Optional.of(new JsonPrimitive(action.getMove()));
      case MOVE_JSON -> Optional.of(JsonParser.parseString(action.getMoveJson()));
      default -> Optional.empty();
    };
  }

  /** Gives what the game tells this seat, or nothing for an event that is a move. */
  public static Optional<JsonElement> tell(Event event) {
    String text = event.getTellJson();
    return text.isEmpty() ? Optional.empty() : Optional.of(JsonParser.parseString(text));
  }
}
