#include "cards.hpp"

#include <iostream>

using namespace referee;

int main(int argc, char** argv) {
  std::vector<Card> cards;
  for (int i = 1; i < argc; ++i) cards.push_back(std::stoi(argv[i]));
  for (Card a : cards) {
    std::cout << card_name(a) << ' ' << number(a) << ' ' << shape(a) << ' ' << colour(a);
    for (auto trait : {"3", "star", "red"}) std::cout << ' ' << has_trait(a, trait);
    for (Card b : cards) {
      std::cout << ' ' << shared(a, b);
      for (auto matches : {is_tic, is_single, is_nic}) std::cout << ' ' << matches(a, b);
    }
    std::cout << '\n';
  }
  for (int count : {125, 15}) {
    std::cout << "grid";
    auto grid = find_grid({cards.begin(), cards.begin() + count}, 4);
    for (Card card : grid.value_or(std::vector<Card>{})) std::cout << ' ' << card;
    std::cout << '\n';
  }
}
