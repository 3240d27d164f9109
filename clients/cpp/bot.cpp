#include <variant>
#include <vector>

#include "kit/referee.hpp"

// referee::Bot also has the hooks setup, on_start and on_end.
class MyBot : public referee::Bot {
 public:
  // CHANGE THIS FUNCTION. It chooses the bot's action, in the four TIC games.
  // What it prints goes to `referee bot logs`.
  referee::Action act(const referee::Turn& turn, const referee::Start& match) override {
    if (match.game == "gridsy") {
      if (auto grid = referee::find_grid(turn.view.hand, match.options.size.value_or(4))) {
        return referee::Call{*grid};
      }
    }
    std::vector<referee::Action> moves;
    for (const auto& action : turn.legal) {
      if (!std::holds_alternative<referee::Wait>(action)) moves.push_back(action);
    }
    if (moves.empty()) return referee::Wait{};
    return moves[turn.id % moves.size()];
  }
};

int main() {
  MyBot bot;
  referee::run(bot);
}
