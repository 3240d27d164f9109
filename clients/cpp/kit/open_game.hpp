// For a bot that plays an open game: any game but the four TIC games.
// The types are its own, so that a TIC bot need neither know of moves nor compile the JSON library.
#pragma once

#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "referee.hpp"

namespace referee::open_game {

using nlohmann::json;
using referee::Wait;  // In a race, sleep until the state changes.

// Make a move: Move{"text"}, in UTF-8, or Move::of(value) for any JSON value but null.
struct Move {
  std::string text;
  bool is_json = false;  // Then `text` is the move's value, written as JSON.

  // A string is text. An empty list is json::array(), since a plain json is null.
  static Move of(const json& value);
  // A string, if the move is text.
  json value() const;

  // For `auto [text] = move`, with the lines at the end of this file.
  template <std::size_t>
  std::string& get() {
    return text;
  }
  template <std::size_t>
  const std::string& get() const {
    return text;
  }
};

// One thing that a seat does. Read it with std::get_if<Move>(&action).
using Action = std::variant<Wait, Move>;

// NOLINTBEGIN(bugprone-exception-escape): it takes json's default constructor for one that throws.

// A match begins.
struct Start {
  std::string game;
  int seat = 0;  // This bot's seat, from 0.
  int players = 0;
  int seed = 0;       // For the bot's own randomness.
  int move_ms = 0;    // The most think time that one answer may take. 0 means no deadline.
  int bank_ms = 0;    // Extra think time for the whole match, for what goes beyond move_ms.
  std::string clock;  // "race" or "lockstep".
  int tick_ms = 0;    // The think time that one tick stands for in a race.
  json options;       // An object with all of the game's options.
  std::map<std::string, std::string> params;  // As in `my-bot,depth=3`.
};

// A seat's `action` and its `outcome`, or else what the game `tell`s this seat.
struct Event {
  int tick = 0;
  int seat = 0;
  std::optional<Action> action;
  std::string outcome;
  std::optional<json> tell;
};

// The bot must act.
struct Turn {
  int id = 0;  // Counts this seat's turns in the match, from 1.
  int tick = 0;
  json state;                 // All that this seat may know. The game's rules say what it holds.
  std::vector<Event> events;  // What has happened since this seat last heard, oldest first.
  std::vector<Action> legal;  // Any Wait is last. In a game with free moves they are examples.
  int last_think_us = 0;      // The think time charged for this seat's last action.
  int bank_ms = 0;            // What is left of the bank; 0 if the match has none.
};

// The match is over.
struct End {
  std::vector<int> ranks;  // By seat: its place. 1 is best, and equal seats share a place.
  std::vector<double> scores;
  std::string reason;
  std::vector<Event> events;  // What has happened since this seat's last turn.
  json state;                 // This seat's last state.
};

// NOLINTEND(bugprone-exception-escape)

// What a bot implements. One process plays many matches, one at a time.
class Bot {
 public:
  virtual ~Bot() = default;
  // Runs once, before hello. Load models here: it is not think time.
  virtual void setup() {}
  // Is told that a match begins. Its time is charged to the first action.
  virtual void on_start(const Start& /*match*/) {}
  // Is told before each turn, if there is a time control, what each seat has left and what each
  // of its moves adds.
  virtual void on_clocks(const std::vector<int>& /*time_left_ms*/,
                         const std::vector<int>& /*increment_ms*/) {}
  // Answers a turn.
  virtual Action act(const Turn& turn, const Start& match) = 0;
  // Is asked after each act. True gives up the match instead: a loss, but no fault.
  virtual bool resigns() { return false; }
  // Is told the result.
  virtual void on_end(const End& /*end*/) {}
};

// Plays until the referee closes standard input.
void run(Bot& bot);

// The same, with a second bot that plays the TIC games.
void run_both(Bot& bot, referee::Bot& tic_bot);

}  // namespace referee::open_game

template <>
struct std::tuple_size<referee::open_game::Move> : std::integral_constant<std::size_t, 1> {};
template <>
struct std::tuple_element<0, referee::open_game::Move> {
  using type = std::string;
};
