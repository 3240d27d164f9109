package referee.kit;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.util.List;
import referee.v1.Action;
import referee.v1.Ask;
import referee.v1.Call;
import referee.v1.Challenge;
import referee.v1.Draw;
import referee.v1.Give;
import referee.v1.Play;
import referee.v1.Resign;
import referee.v1.Swap;
import referee.v1.Wait;

/** Makes actions. To read one, use {@code hasPlay()} and {@code getPlay()}, and so on. */
public final class Actions {
  private static final Gson GSON =
      new GsonBuilder().serializeNulls().disableHtmlEscaping().create();

  private Actions() {}

  /** Lays a card on the centre card {@code on}, or in Go Ticking pairs it with the new card. */
  public static Action play(int card, int on) {
    return Action.newBuilder().setPlay(Play.newBuilder().setCard(card).setOn(on)).build();
  }

  /** Claims that a centre card was no Tic. */
  public static Action challenge(int card) {
    return Action.newBuilder().setChallenge(Challenge.newBuilder().setCard(card)).build();
  }

  /** Trades one's own card {@code give} for the centre card {@code take}. */
  public static Action swap(int give, int take) {
    return Action.newBuilder().setSwap(Swap.newBuilder().setGive(give).setTake(take)).build();
  }

  /** Claims a finished grid, row by row. */
  public static Action call(List<Integer> grid) {
    return Action.newBuilder().setCall(Call.newBuilder().addAllGrid(grid)).build();
  }

  /** Takes the top card of the stock. */
  public static Action draw() {
    return Action.newBuilder().setDraw(Draw.getDefaultInstance()).build();
  }

  /** Hands a card to the seat {@code to}. */
  public static Action give(int card, int to) {
    return Action.newBuilder().setGive(Give.newBuilder().setCard(card).setTo(to)).build();
  }

  /** Asks a seat for a card with a trait. */
  public static Action ask(int seat, String wanted) {
    return Action.newBuilder().setAsk(Ask.newBuilder().setSeat(seat).setWanted(wanted)).build();
  }

  /** Makes the move with this text, in an open game. */
  public static Action move(String text) {
    return Action.newBuilder().setMove(text).build();
  }

  /**
   * Makes the move that is this value: a {@code JsonElement}, or anything that Gson can write, such
   * as a list of your own records. A string is text.
   */
  public static Action jsonMove(Object value) {
    var json = GSON.toJsonTree(value);
    if (json.isJsonPrimitive() && json.getAsJsonPrimitive().isString()) {
      return move(json.getAsString());
    }
    return Action.newBuilder().setMoveJson(GSON.toJson(json)).build();
  }

  /** Gives up the match: a loss, but no fault. It is always allowed, and never listed. */
  public static Action resign() {
    return Action.newBuilder().setResign(Resign.getDefaultInstance()).build();
  }

  /** The action {@code wait}, a name that Java keeps for {@link Object#wait()}. */
  public static Action pass() {
    return Action.newBuilder().setWait(Wait.getDefaultInstance()).build();
  }
}
