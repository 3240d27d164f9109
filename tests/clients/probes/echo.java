import static referee.kit.Actions.*;

import java.util.Arrays;
import java.util.List;
import referee.kit.*;
import referee.v1.*;

public final class Bot implements Player {
  static final List<Action> ACTIONS =
      List.of(
          play(354, 352), challenge(352), swap(354, 111), call(List.of(354, 352)),
          draw(), give(354, 2), ask(2, "red"), pass(), resign());

  static void say(Object... values) {
    System.out.println(List.of(values));
  }

  static Object steps(List<Event> events) {
    return events.stream()
        .map(e -> List.of(e.getTick(), e.getSeat(), e.getAction().getPlay().getCard(), e.getOutcome()))
        .toList();
  }

  Object lastEnd;

  Action actOpen(Turn t, Start match) {
    if (t.getId() > 4) return t.getLegal(t.getId() - 5);
    if (t.getId() > 1) return List.of(move("3"), jsonMove(List.of()), resign()).get(t.getId() - 2);
    var listed = t.getLegalList().stream().map(a -> OpenGame.moveValue(a).orElse(null)).toList();
    var news =
        t.getEventsList().stream()
            .map(e -> OpenGame.tell(e).<Object>map(List::of).orElseGet(() -> OpenGame.moveValue(e.getAction()).get()))
            .toList();
    var heard =
        Arrays.asList(
            OpenGame.options(match), match.getBankMs(), t.getBankMs(), t.getTimeLeftMsList(),
            t.getIncrementMsList(), OpenGame.state(t), news, lastEnd, t.getLegal(0).getMove(), listed);
    return jsonMove(heard);
  }

  public void setup() {
    say("setup");
  }

  public void onStart(Start s) {
    if (s.getGame().equals("nim")) return;
    say("start", s.getGame(), s.getSeat(), s.getPlayers(), s.getSeed(), s.getMoveMs());
    say(s.getClock(), s.getTickMs(), s.getParamsOrThrow("depth"));
    Options o = s.getOptions();
    say(o.getDeckSize(), o.getCatch(), o.getSize(), o.getHandSize());
    say(o.getGiftOn(), o.getSkipOn(), o.getEnding());
  }

  public Action act(Turn t, Start match) {
    if (match.getGame().equals("nim")) return actOpen(t, match);
    say(t.getBankMs(), t.getTimeLeftMsList(), t.getIncrementMsList());
    say("turn", match.getGame(), t.getId(), t.getTick(), t.getLastThinkUs(), steps(t.getEventsList()));
    View v = t.getView();
    say(v.getHandList(), v.getCentreList(), v.getHandSizesList(), v.getStock());
    say(v.getFrozenList(), v.getPairsList(), v.getOpenHands(1).getCardsList());
    return ACTIONS.get(t.getId() - 1);
  }

  public void onEnd(End e) {
    if (e.getRealScoresCount() > 0) lastEnd = List.of(e.getRealScoresList(), OpenGame.state(e));
    else say("end", e.getRanksList(), e.getScoresList(), e.getReason(), steps(e.getEventsList()));
  }

  public static void main(String[] args) throws Exception {
    Connection.run(new Bot());
  }
}
