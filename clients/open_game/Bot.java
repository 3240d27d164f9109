import java.util.List;
import referee.kit.Actions;
import referee.kit.Connection;
import referee.kit.Player;
import referee.v1.Action;
import referee.v1.Start;
import referee.v1.Turn;

/** The bot. It may also override the hooks setup, onStart and onEnd. */
public final class Bot implements Player {
  /**
   * CHANGE THIS METHOD. {@code referee.kit.OpenGame.state(turn)} is all that this seat may know, as
   * a Gson JsonElement. What it prints goes to {@code referee bot logs}.
   */
  @Override
  public Action act(Turn turn, Start match) {
    List<String> moves =
        turn.getLegalList().stream().filter(Action::hasMove).map(Action::getMove).toList();
    return Actions.move(moves.get(Math.floorMod(match.getSeed() + turn.getId(), moves.size())));
  }

  /** Plays until the referee closes the stream. */
  public static void main(String[] args) throws Exception {
    Connection.run(new Bot());
  }
}
