// Cards, and how two of them match.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace referee {

// A card's digits are its number, shape and colour: 354 is three orange stars. 0 is hidden.
using Card = int;

inline constexpr std::array<std::string_view, 6> kShapes{"",         "circle", "crescent",
                                                         "triangle", "square", "star"};
inline constexpr std::array<std::string_view, 6> kColours{"",       "violet", "cyan",
                                                          "yellow", "orange", "red"};

constexpr int number(Card card) { return card / 100; }
constexpr std::string_view shape(Card card) { return kShapes.at(card / 10 % 10); }
constexpr std::string_view colour(Card card) { return kColours.at(card % 10); }

// The card as people write it: "3-star-orange".
inline std::string card_name(Card card) {
  if (card == 0) return "hidden";
  return std::to_string(number(card))
      .append("-")
      .append(shape(card))
      .append("-")
      .append(colour(card));
}

// Whether a trait, "1" to "5" or a shape or a colour, describes the card.
inline bool has_trait(Card card, std::string_view trait) {
  return trait == std::to_string(number(card)) || trait == shape(card) || trait == colour(card);
}

// How many traits two cards have in common: two make a Tic, one a Single and none a Nic.
constexpr int shared(Card a, Card b) {
  return int{a / 100 == b / 100} + int{a / 10 % 10 == b / 10 % 10} + int{a % 10 == b % 10};
}
constexpr bool is_tic(Card a, Card b) { return shared(a, b) == 2; }
constexpr bool is_single(Card a, Card b) { return shared(a, b) == 1; }
constexpr bool is_nic(Card a, Card b) { return shared(a, b) == 0; }

namespace detail {

inline constexpr int kGridTries = 20'000;

// The first `cell` cards are the grid so far, and the rest are still to place.
inline bool fill(std::vector<Card>& order, std::size_t size, std::size_t cell, int& tries) {
  if (cell == size * size) return true;
  for (auto next = cell; next < order.size() && tries > 0; ++next) {
    if (cell % size > 0 && is_nic(order[next], order[cell - 1])) continue;
    if (cell >= size && is_nic(order[next], order[cell - size])) continue;
    --tries;
    std::swap(order[cell], order[next]);
    if (fill(order, size, cell + 1, tries)) return true;
    std::swap(order[cell], order[next]);
  }
  return false;
}

}  // namespace detail

// A Gridsy grid of these cards, row by row. The search is short, so it can miss one.
inline std::optional<std::vector<Card>> find_grid(std::vector<Card> cards, std::size_t size) {
  int tries = detail::kGridTries;
  if (!detail::fill(cards, size, 0, tries)) return std::nullopt;
  cards.resize(size * size);
  return cards;
}

}  // namespace referee
