import static referee.kit.Cards.*;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

class Probe {
  static int bit(boolean fact) {
    return fact ? 1 : 0;
  }

  public static void main(String[] args) {
    List<Integer> cards = Arrays.stream(args).map(Integer::valueOf).toList();
    for (int a : cards) {
      var line = new ArrayList<Object>(List.of(cardName(a), number(a), shape(a), colour(a)));
      for (String trait : List.of("3", "star", "red")) {
        line.add(bit(hasTrait(a, trait)));
      }
      for (int b : cards) {
        line.add(List.of(shared(a, b), bit(isTic(a, b)), bit(isSingle(a, b)), bit(isNic(a, b))));
      }
      System.out.println(line);
    }
    for (int count : List.of(125, 15)) {
      System.out.println("grid " + findGrid(cards.subList(0, count), 4).orElse(List.of()));
    }
  }
}
