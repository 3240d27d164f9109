import java.util.List;
import referee.kit.Actions;
import referee.kit.Cards;
import referee.kit.Connection;
import referee.kit.Player;
import referee.v1.Action;
import referee.v1.Start;
import referee.v1.Turn;

/** A bot for the TIC card games. It may also override the hooks setup, onStart and onEnd. */
public final class Bot implements Player {
  /**
   * CHANGE THIS METHOD. It chooses the bot's action, in the four TIC games. What it prints goes to
   * {@code referee bot logs}.
   */
  @Override
  public Action act(Turn turn, Start match) {
    if (match.getGame().equals("gridsy")) {
      var grid = Cards.findGrid(turn.getView().getHandList(), match.getOptions().getSize());
      if (grid.isPresent()) {
        return Actions.call(grid.get());
      }
    }
    List<Action> moves = turn.getLegalList().stream().filter(action -> !action.hasWait()).toList();
    return moves.isEmpty() ? Actions.pass() : moves.get(turn.getId() % moves.size());
  }

  /** Plays until the referee closes the stream. */
  public static void main(String[] args) throws Exception {
    Connection.run(new Bot());
  }
}
