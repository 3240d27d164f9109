package referee.kit;

import referee.v1.Action;
import referee.v1.End;
import referee.v1.Start;
import referee.v1.Turn;

/** What a bot implements. One process plays many matches, one at a time. */
public interface Player {
  /** Runs once, before hello. Load models here: it is not think time. */
  default void setup() throws Exception {}

  /** Is told that a match begins. Its time is charged to the first action. */
  default void onStart(Start match) {}

  /** Answers a turn. */
  Action act(Turn turn, Start match);

  /** Is told the result. */
  default void onEnd(End end) {}
}
