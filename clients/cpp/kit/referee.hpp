// Connects a bot to the referee over JSON lines.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cards.hpp"

namespace referee {

// Lay `card` on the centre card `on`, or in Go Ticking pair it with the new card `on`.
struct Play {
  Card card, on;
};
// Claim that this centre card was no Tic.
struct Challenge {
  Card card;
};
// Trade one's own card `give` for the centre card `take`.
struct Swap {
  Card give, take;
};
// Claim a finished grid, row by row.
struct Call {
  std::vector<Card> grid;
};
// Take the top card of the stock.
struct Draw {};
// Hand `card` to the seat `to`.
struct Give {
  Card card;
  int to;
};
// Ask `seat` for a card with a trait.
struct Ask {
  int seat;
  std::string wanted;
};
// Sleep until the table changes, or in a game of turns decline.
struct Wait {};

// One thing that a seat does. Read it with std::get_if<Play>(&action), and so on.
using Action = std::variant<Wait, Play, Challenge, Swap, Call, Draw, Give, Ask>;

// The variant being played. All of this game's options are set, and no others.
struct Options {
  std::optional<int> deck_size, size, hand_size;
  std::optional<std::string> catch_by;  // The option "catch", which is a keyword here.
  std::optional<std::string> gift_on, skip_on, ending;
};

// A match begins.
struct Start {
  std::string game;  // "times-a-ticking", "gridsy", "tic-a-long" or "go-ticking".
  int seat = 0;      // This bot's seat, from 0.
  int players = 0;
  int seed = 0;       // For the bot's own randomness.
  int move_ms = 0;    // The most think time that one answer may take. 0 means no deadline.
  std::string clock;  // "race" or "lockstep".
  int tick_ms = 0;    // The think time that one tick stands for in a race.
  Options options;
  std::map<std::string, std::string> params;  // As in `my-bot,depth=3`.
};

// The table as this seat sees it. Lists that a game does not use are empty.
struct View {
  std::vector<Card> hand;
  std::vector<Card> centre;     // The top card of each centre pile.
  std::vector<int> hand_sizes;  // By seat: how many cards it holds.
  int stock = 0;                // How many cards are left to draw.
  std::vector<int> frozen;      // Time's a Ticking, by seat: Tics by opponents until it thaws.
  std::vector<int> pairs;       // Go Ticking, by seat: pairs laid.
  std::vector<std::vector<Card>> open_hands;  // Gridsy, by seat: its cards.
};

// A step that some seat made.
struct Event {
  int tick = 0;
  int seat = 0;
  Action action;
  std::string outcome;  // "ok", "too_slow", "caught", "frozen" or "wrong".
};

// The bot must act.
struct Turn {
  int id = 0;  // Counts this seat's turns in the match, from 1.
  int tick = 0;
  View view;
  std::vector<Event> events;  // The steps since this seat last heard, its own included.
  std::vector<Action> legal;  // Wait is last. Calls, bluffs and challenges are not listed.
  int last_think_us = 0;      // The think time charged for this seat's last action.
};

// The match is over.
struct End {
  std::vector<int> ranks;  // By seat: its place. 1 is best, and equal seats share a place.
  std::vector<int> scores;
  std::string reason;  // "out", "gridsy", "deck_out", "stalemate", "limit", "fault" or "resigned".
  std::vector<Event> events;  // The steps since this seat's last turn.
};

// What a bot for the TIC games implements. One process plays many matches, one at a time.
class Bot {
 public:
  virtual ~Bot() = default;
  // Runs once, before hello. Load models here: it is not think time.
  virtual void setup() {}
  // Is told that a match begins. Its time is charged to the first action.
  virtual void on_start(const Start& /*match*/) {}
  // Is told before each turn what is left of the bank, if the match has one.
  virtual void on_bank(int /*bank_ms*/) {}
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

// Plays until the referee closes standard input. For open games, see open_game.hpp.
void run(Bot& bot);

}  // namespace referee
