#include "referee.hpp"

#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>

#include "open_game.hpp"

namespace referee {
namespace {

using nlohmann::json;

template <typename T>
std::optional<T> option(const json& options, const char* key) {
  if (!options.contains(key)) return std::nullopt;
  return options.at(key).get<T>();
}

// Nothing for a kind of action that this kit does not know.
std::optional<Action> read_action(const json& action) {
  if (action.empty()) return std::nullopt;
  const std::string kind = action.begin().key();
  const json& body = action.front();
  if (kind == "play") return Play{body.at("card"), body.at("on")};
  if (kind == "challenge") return Challenge{body.at("card")};
  if (kind == "swap") return Swap{body.at("give"), body.at("take")};
  if (kind == "call") return Call{body.at("grid").get<std::vector<Card>>()};
  if (kind == "draw") return Draw{};
  if (kind == "give") return Give{body.at("card"), body.at("to")};
  if (kind == "ask") return Ask{body.at("seat"), body.at("wanted")};
  if (kind == "wait") return Wait{};
  return std::nullopt;
}

std::vector<Event> read_events(const json& list) {
  std::vector<Event> events;
  for (const json& event : list) {
    if (auto action = read_action(event.at("action"))) {
      events.push_back({event.at("tick"), event.at("seat"), *action, event.at("outcome")});
    }
  }
  return events;
}

// What a start has in every game.
template <typename AnyStart>
void read_conditions(const json& body, AnyStart& start) {
  body.at("game").get_to(start.game);
  body.at("seat").get_to(start.seat);
  body.at("players").get_to(start.players);
  body.at("seed").get_to(start.seed);
  body.at("move_ms").get_to(start.move_ms);
  body.at("clock").get_to(start.clock);
  body.at("tick_ms").get_to(start.tick_ms);
  body.at("params").get_to(start.params);
}

Start read_start(const json& body) {
  Start start;
  read_conditions(body, start);
  const json& options = body.at("options");
  start.options.deck_size = option<int>(options, "deck_size");
  start.options.catch_by = option<std::string>(options, "catch");
  start.options.size = option<int>(options, "size");
  start.options.hand_size = option<int>(options, "hand_size");
  start.options.gift_on = option<std::string>(options, "gift_on");
  start.options.skip_on = option<std::string>(options, "skip_on");
  start.options.ending = option<std::string>(options, "ending");
  return start;
}

View read_view(const json& body) {
  View view;
  body.at("hand").get_to(view.hand);
  body.at("centre").get_to(view.centre);
  body.at("hand_sizes").get_to(view.hand_sizes);
  body.at("stock").get_to(view.stock);
  body.at("frozen").get_to(view.frozen);
  body.at("pairs").get_to(view.pairs);
  for (const json& hand : body.at("open_hands")) {
    hand.at("cards").get_to(view.open_hands.emplace_back());
  }
  return view;
}

Turn read_turn(const json& body) {
  Turn turn;
  body.at("id").get_to(turn.id);
  body.at("tick").get_to(turn.tick);
  body.at("last_think_us").get_to(turn.last_think_us);
  turn.view = read_view(body.at("view"));
  turn.events = read_events(body.at("events"));
  for (const json& legal : body.at("legal")) {
    if (auto action = read_action(legal)) turn.legal.push_back(*action);
  }
  return turn;
}

End read_end(const json& body) {
  End end;
  body.at("ranks").get_to(end.ranks);
  body.at("scores").get_to(end.scores);
  body.at("reason").get_to(end.reason);
  end.events = read_events(body.at("events"));
  return end;
}

struct WriteAction {
  json operator()(const Play& a) const { return {{"play", {{"card", a.card}, {"on", a.on}}}}; }
  json operator()(const Challenge& a) const { return {{"challenge", {{"card", a.card}}}}; }
  json operator()(const Swap& a) const { return {{"swap", {{"give", a.give}, {"take", a.take}}}}; }
  json operator()(const Call& a) const { return {{"call", {{"grid", a.grid}}}}; }
  json operator()(const Draw& /*a*/) const { return {{"draw", json::object()}}; }
  json operator()(const Give& a) const { return {{"give", {{"card", a.card}, {"to", a.to}}}}; }
  json operator()(const Ask& a) const {
    return {{"ask", {{"seat", a.seat}, {"wanted", a.wanted}}}};
  }
  json operator()(const Wait& /*a*/) const { return {{"wait", json::object()}}; }
  json operator()(const open_game::Move& a) const { return {{"move", a.value()}}; }
};

// Nothing for a kind of action that this kit does not know.
std::optional<open_game::Action> read_open_action(const json& action) {
  if (action.contains("move")) return open_game::Move::of(action.at("move"));
  if (action.contains("wait")) return Wait{};
  return std::nullopt;
}

std::vector<open_game::Event> read_open_events(const json& list) {
  std::vector<open_game::Event> events;
  for (const json& body : list) {
    open_game::Event& event = events.emplace_back();
    body.at("tick").get_to(event.tick);
    body.at("seat").get_to(event.seat);
    event.outcome = body.value("outcome", "");
    if (body.contains("action")) event.action = read_open_action(body.at("action"));
    if (body.contains("tell")) event.tell.emplace(body.at("tell"));
  }
  return events;
}

// For either kind of bot. `body` is the turn as it came.
template <typename AnyBot, typename AnyTurn, typename AnyStart>
json answer(AnyBot& bot, const json& body, const AnyTurn& turn, const AnyStart& match) {
  if (body.contains("time_left_ms")) {
    bot.on_clocks(body.at("time_left_ms"), body.at("increment_ms"));
  }
  const auto action = bot.act(turn, match);
  if (bot.resigns()) return {{"resign", json::object()}};
  return std::visit(WriteAction{}, action);
}

// Who plays the current match. This one stands in for a bot that lacks this kind of game.
class Seat {
 public:
  virtual ~Seat() = default;

  virtual void start(const json& body) {
    const auto game = body.at("game").get<std::string>();
    std::cerr << "This bot has no act for " << game << ", so it takes the first legal action. "
              << "For a starter that has one: referee bot new cpp DIR --game " << game << '\n';
  }

  virtual json act(json& body) { return body.at("legal").at(0); }

  virtual void end(json& /*body*/) {}
};

class TicSeat : public Seat {
 public:
  explicit TicSeat(Bot& bot) : bot_(bot) { bot_.setup(); }

  void start(const json& body) override {
    match_ = read_start(body);
    bot_.on_start(match_);
  }

  json act(json& body) override {
    if (body.contains("bank_ms")) bot_.on_bank(body.at("bank_ms"));
    return answer(bot_, body, read_turn(body), match_);
  }

  void end(json& body) override { bot_.on_end(read_end(body)); }

 private:
  Bot& bot_;
  Start match_;
};

class OpenSeat : public Seat {
 public:
  explicit OpenSeat(open_game::Bot& bot) : bot_(bot) { bot_.setup(); }

  void start(const json& body) override {
    read_conditions(body, match_);
    match_.bank_ms = body.value("bank_ms", 0);
    match_.options = body.at("options");
    bot_.on_start(match_);
  }

  json act(json& body) override {
    open_game::Turn turn;
    body.at("id").get_to(turn.id);
    body.at("tick").get_to(turn.tick);
    body.at("last_think_us").get_to(turn.last_think_us);
    turn.bank_ms = body.value("bank_ms", 0);
    turn.state = std::move(body.at("state"));
    turn.events = read_open_events(body.at("events"));
    for (const json& legal : body.at("legal")) {
      if (auto action = read_open_action(legal)) turn.legal.push_back(*action);
    }
    return answer(bot_, body, turn, match_);
  }

  void end(json& body) override {
    open_game::End end;
    body.at("ranks").get_to(end.ranks);
    body.at("scores").get_to(end.scores);
    body.at("reason").get_to(end.reason);
    end.events = read_open_events(body.at("events"));
    end.state = std::move(body.at("state"));
    bot_.on_end(end);
  }

 private:
  open_game::Bot& bot_;
  open_game::Start match_;
};

bool is_tic_game(const std::string& name) {
  return name == "times-a-ticking" || name == "gridsy" || name == "tic-a-long" ||
         name == "go-ticking";
}

// Hands each match to the bot for its kind of game. Either may be null.
void play(Bot* tic_bot, open_game::Bot* open_bot) {
  // Keeps standard output for messages: what the bot writes to std::cout goes to its log.
  std::ostream output(std::cout.rdbuf(std::cerr.rdbuf()));
  const auto send = [&](const json& message) { output << message.dump() + '\n' << std::flush; };
  const std::unique_ptr<Seat> tic_seat(tic_bot ? new TicSeat(*tic_bot) : new Seat);
  const std::unique_ptr<Seat> open_seat(open_bot ? new OpenSeat(*open_bot) : new Seat);
  send({{"hello", json::object()}});
  Seat* seat = tic_seat.get();
  for (std::string line; std::getline(std::cin, line);) {
    json message = json::parse(line);
    if (message.contains("start")) {
      const json& start = message.at("start");
      seat = is_tic_game(start.at("game")) ? tic_seat.get() : open_seat.get();
      seat->start(start);
    } else if (message.contains("turn")) {
      json& turn = message.at("turn");
      send({{"id", turn.at("id")}, {"action", seat->act(turn)}});
    } else if (message.contains("end")) {
      seat->end(message.at("end"));
    }
  }
}

}  // namespace

open_game::Move open_game::Move::of(const json& value) {
  return value.is_string() ? Move{value.get<std::string>()} : Move{value.dump(), true};
}

json open_game::Move::value() const { return is_json ? json::parse(text) : json(text); }

void run(Bot& bot) { play(&bot, nullptr); }

void open_game::run(Bot& bot) { play(nullptr, &bot); }

void open_game::run_both(Bot& bot, referee::Bot& tic_bot) { play(&tic_bot, &bot); }

}  // namespace referee
