#include "referee.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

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

Start read_start(const json& body) {
  Start start;
  body.at("game").get_to(start.game);
  body.at("seat").get_to(start.seat);
  body.at("players").get_to(start.players);
  body.at("seed").get_to(start.seed);
  body.at("move_ms").get_to(start.move_ms);
  body.at("clock").get_to(start.clock);
  body.at("tick_ms").get_to(start.tick_ms);
  body.at("params").get_to(start.params);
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
};

}  // namespace

void run(Bot& bot) {
  // Keeps standard output for messages: what the bot writes to std::cout goes to its log.
  std::ostream output(std::cout.rdbuf(std::cerr.rdbuf()));
  const auto send = [&](const json& message) { output << message.dump() + '\n' << std::flush; };
  bot.setup();
  send({{"hello", json::object()}});
  Start match;
  for (std::string line; std::getline(std::cin, line);) {
    const json message = json::parse(line);
    if (message.contains("start")) {
      match = read_start(message.at("start"));
      bot.on_start(match);
    } else if (message.contains("turn")) {
      const Turn turn = read_turn(message.at("turn"));
      send({{"id", turn.id}, {"action", std::visit(WriteAction{}, bot.act(turn, match))}});
    } else if (message.contains("end")) {
      bot.on_end(read_end(message.at("end")));
    }
  }
}

}  // namespace referee
