import java.util.List;
import referee.kit.Connection;
import referee.kit.Player;
import referee.v1.Action;
import referee.v1.Start;
import referee.v1.Turn;

/** The bot. It may also override the hooks setup, onStart and onEnd. */
public final class Bot implements Player {
  /**
   * CHANGE THIS METHOD. Return one of the legal actions, or {@code Actions.move("text")}, or for a
   * move that is not text {@code Actions.jsonMove(value)}. {@code OpenGame.moveValue(action)} reads
   * either kind. {@code OpenGame.state(turn)} is all that this seat may know, as a Gson
   * JsonElement. Both classes are in referee.kit. What it prints goes to {@code referee bot logs}.
   */
  @Override
  public Action act(Turn turn, Start match) {
    List<Action> moves = turn.getLegalList().stream().filter(action -> !action.hasWait()).toList();
    return moves.get(Math.floorMod(match.getSeed() + turn.getId(), moves.size()));
  }

  /** Plays until the referee closes the stream. */
  public static void main(String[] args) throws Exception {
    Connection.run(new Bot());
  }
}
