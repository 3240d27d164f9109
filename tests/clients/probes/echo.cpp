#include <iostream>

#include "kit/referee.hpp"

using namespace referee;

std::ostream& operator<<(std::ostream& out, const std::vector<int>& numbers) {
  for (int number : numbers) out << number << ' ';
  return out;
}

template <typename... Values>
void say(const Values&... values) {
  ((std::cout << values << ' '), ...) << '\n';
}

void say_steps(const std::vector<Event>& events) {
  for (const Event& e : events) say(e.tick, e.seat, std::get<Play>(e.action).card, e.outcome);
}

struct Echo : Bot {
  void setup() override { say("setup"); }

  void on_start(const Start& s) override {
    say("start", s.game, s.seat, s.players, s.seed, s.move_ms, s.clock, s.tick_ms);
    say(s.params.at("depth"));
    const Options& o = s.options;
    say(*o.deck_size, *o.catch_by, *o.size, *o.hand_size, *o.gift_on, *o.skip_on, *o.ending);
  }

  Action act(const Turn& t, const Start& match) override {
    say("turn", match.game, t.id, t.tick, t.last_think_us);
    say_steps(t.events);
    const View& v = t.view;
    say(v.hand, v.centre, v.hand_sizes, v.stock, v.frozen, v.pairs, v.open_hands.at(1));
    return t.legal.at(t.id - 1);
  }

  void on_end(const End& end) override {
    say("end", end.ranks, end.scores, end.reason);
    say_steps(end.events);
  }
};

int main() {
  Echo bot;
  run(bot);
}
