#include <iostream>

#include "kit/open_game.hpp"

using namespace referee;

// A released bot may have names of its own, and bind every field or visit every kind of action.
struct Move {};
static_assert(sizeof(Move) == 1 && std::variant_size_v<Action> == 8);
static_assert(std::variant_size_v<open_game::Action> == 2);

std::ostream& operator<<(std::ostream& out, const std::vector<int>& numbers) {
  for (int number : numbers) out << number << ' ';
  return out;
}

template <typename... Values>
void say(const Values&... values) {
  ((std::cout << values << ' '), ...) << '\n';
}

void say_steps(const std::vector<Event>& events) {
  for (const auto& [tick, seat, action, outcome] : events) {
    say(tick, seat, std::get<Play>(action).card, outcome);
  }
}

struct Echo : Bot {
  bool is_done = false;

  void setup() override { say("setup"); }

  void on_start(const Start& s) override {
    say("start", s.game, s.seat, s.players, s.seed, s.move_ms, s.clock, s.tick_ms);
    say(s.params.at("depth"));
    const Options& o = s.options;
    say(*o.deck_size, *o.catch_by, *o.size, *o.hand_size, *o.gift_on, *o.skip_on, *o.ending);
  }

  void on_bank(int bank_ms) override { say(bank_ms); }

  void on_clocks(const std::vector<int>& left, const std::vector<int>& added) override {
    say(left, added);
  }

  bool resigns() override { return is_done; }

  Action act(const Turn& t, const Start& match) override {
    const auto& [id, tick, v, events, legal, last_think_us] = t;
    say("turn", match.game, id, tick, last_think_us);
    say_steps(events);
    say(v.hand, v.centre, v.hand_sizes, v.stock, v.frozen, v.pairs, v.open_hands.at(1));
    is_done = id > static_cast<int>(legal.size());
    return legal.at((id - 1) % legal.size());
  }

  void on_end(const End& end) override {
    say("end", end.ranks, end.scores, end.reason);
    say_steps(end.events);
  }
};

struct OpenEcho : open_game::Bot {
  using json = open_game::json;
  json last_end;
  std::vector<int> left, added;
  bool is_done = false;

  void on_clocks(const std::vector<int>& time_left, const std::vector<int>& increment) override {
    left = time_left;
    added = increment;
  }

  bool resigns() override { return is_done; }

  open_game::Action act(const open_game::Turn& t, const open_game::Start& match) override {
    is_done = t.id == 4;
    if (t.id > 4) return t.legal[t.id - 5];
    if (t.id > 2) return open_game::Move::of(std::vector<int>());
    if (t.id > 1) return open_game::Move{"3"};
    const auto& [first] = std::get<open_game::Move>(t.legal[0]);
    json news, listed;
    for (const auto& action : t.legal) {
      const auto* move = std::get_if<open_game::Move>(&action);
      listed.push_back(move ? move->value() : json());
    }
    for (const auto& e : t.events) {
      if (e.tell) news.emplace_back().push_back(*e.tell);
      if (e.action) news.push_back(std::get<open_game::Move>(*e.action).value());
    }
    return open_game::Move::of(
        {match.options, match.bank_ms, t.bank_ms, left, added, t.state, news, last_end, first, listed});
  }

  void on_end(const open_game::End& end) override { last_end = {end.scores, end.state}; }
};

int main(int count, char** arguments) {
  Echo bot;
  OpenEcho open_bot;
  const std::string only = count > 1 ? arguments[1] : "";
  if (only == "tic") run(bot);
  else if (only == "open") open_game::run(open_bot);
  else open_game::run_both(open_bot, bot);
}
