package referee.kit;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** A card's digits are its number, shape and colour: 354 is three orange stars. 0 is hidden. */
public final class Cards {
  private static final String[] SHAPES = {"", "circle", "crescent", "triangle", "square", "star"};
  private static final String[] COLOURS = {"", "violet", "cyan", "yellow", "orange", "red"};
  private static final int GRID_TRIES = 20_000;

  private Cards() {}

  /** From 1 to 5. */
  public static int number(int card) {
    return card / 100;
  }

  /** A word such as "star". */
  public static String shape(int card) {
    return SHAPES[card / 10 % 10];
  }

  /** A word such as "orange". */
  public static String colour(int card) {
    return COLOURS[card % 10];
  }

  /** The card as people write it: "3-star-orange". */
  public static String cardName(int card) {
    return card == 0 ? "hidden" : number(card) + "-" + shape(card) + "-" + colour(card);
  }

  /** Whether a trait, "1" to "5" or a shape or a colour, describes the card. */
  public static boolean hasTrait(int card, String trait) {
    return List.of(String.valueOf(number(card)), shape(card), colour(card)).contains(trait);
  }

  /** How many traits two cards have in common. */
  public static int shared(int a, int b) {
    return (a / 100 == b / 100 ? 1 : 0)
        + (a / 10 % 10 == b / 10 % 10 ? 1 : 0)
        + (a % 10 == b % 10 ? 1 : 0);
  }

  /** Two traits in common. */
  public static boolean isTic(int a, int b) {
    return shared(a, b) == 2;
  }

  /** One trait in common. */
  public static boolean isSingle(int a, int b) {
    return shared(a, b) == 1;
  }

  /** No trait in common. */
  public static boolean isNic(int a, int b) {
    return shared(a, b) == 0;
  }

  /** A Gridsy grid of these cards, row by row. The search is short, so it can miss one. */
  public static Optional<List<Integer>> findGrid(List<Integer> cards, int size) {
    var search = new GridSearch(cards, size);
    return search.fill(0) ? Optional.of(search.order.subList(0, size * size)) : Optional.empty();
  }

  private static final class GridSearch {
    private final List<Integer> order;
    private final int size;
    private int tries = GRID_TRIES;

    GridSearch(List<Integer> cards, int size) {
      this.order = new ArrayList<>(cards);
      this.size = size;
    }

    /** The first {@code cell} cards are the grid so far, and the rest are still to place. */
    boolean fill(int cell) {
      if (cell == size * size) {
        return true;
      }
      for (int next = cell; next < order.size() && tries > 0; next++) {
        if (fits(order.get(next), cell)) {
          tries--;
          Collections.swap(order, cell, next);
          if (fill(cell + 1)) {
            return true;
          }
          Collections.swap(order, cell, next);
        }
      }
      return false;
    }

    private boolean fits(int card, int cell) {
      return (cell % size == 0 || !isNic(card, order.get(cell - 1)))
          && (cell < size || !isNic(card, order.get(cell - size)));
    }
  }
}
