#include <cstddef>
#include <variant>
#include <vector>

#include "kit/open_game.hpp"

namespace game = referee::open_game;

// game::Bot also has the hooks setup, on_start and on_end.
class MyBot : public game::Bot {
 public:
  // CHANGE THIS FUNCTION. Return one of `turn.legal`, or game::Move{"text"}, or for a move that
  // is not text game::Move::of(value). `move.value()` reads either kind.
  // `turn.state` is all that this seat may know, as a nlohmann::json.
  // What it prints goes to `referee bot logs`.
  game::Action act(const game::Turn& turn, const game::Start& match) override {
    std::vector<game::Move> moves;
    for (const auto& action : turn.legal) {
      if (const auto* move = std::get_if<game::Move>(&action)) moves.push_back(*move);
    }
    return moves[(static_cast<std::size_t>(match.seed) + turn.id) % moves.size()];
  }
};

int main() {
  MyBot bot;
  game::run(bot);
}
