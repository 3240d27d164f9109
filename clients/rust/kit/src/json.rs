//! Messages to and from JSON. Deriving this would add serde's macros to every build of the bot.

use serde_json::{json, Value};

use crate::{Action, Card, End, Event, Options, Start, Turn, View};

pub fn start(body: &Value) -> Start {
    let options = &body["options"];
    let params = body["params"].as_object().into_iter().flatten();
    Start {
        game: text(&body["game"]),
        seat: number(&body["seat"]),
        players: number(&body["players"]),
        seed: number(&body["seed"]),
        move_ms: number(&body["move_ms"]),
        clock: text(&body["clock"]),
        tick_ms: number(&body["tick_ms"]),
        options: Options {
            deck_size: options.get("deck_size").map(number),
            catch: options.get("catch").map(text),
            size: options.get("size").map(number),
            hand_size: options.get("hand_size").map(number),
            gift_on: options.get("gift_on").map(text),
            skip_on: options.get("skip_on").map(text),
            ending: options.get("ending").map(text),
        },
        params: params.map(|(key, value)| (key.clone(), text(value))).collect(),
    }
}

pub fn turn(body: &Value) -> Turn {
    let view = &body["view"];
    Turn {
        id: number(&body["id"]),
        tick: number(&body["tick"]),
        view: View {
            hand: cards(&view["hand"]),
            centre: cards(&view["centre"]),
            hand_sizes: items(&view["hand_sizes"]).map(number).collect(),
            stock: number(&view["stock"]),
            frozen: items(&view["frozen"]).map(number).collect(),
            pairs: items(&view["pairs"]).map(number).collect(),
            open_hands: items(&view["open_hands"]).map(|hand| cards(&hand["cards"])).collect(),
        },
        events: items(&body["events"]).filter_map(event).collect(),
        legal: items(&body["legal"]).filter_map(action).collect(),
        last_think_us: number(&body["last_think_us"]),
    }
}

/// By seat, if a turn has them: the time left and the increments.
pub fn clocks(body: &Value) -> Option<(Vec<u64>, Vec<u64>)> {
    let numbers = |list| items(list).map(number).collect();
    Some((numbers(body.get("time_left_ms")?), numbers(&body["increment_ms"])))
}

pub fn resign() -> Value {
    json!({"resign": {}})
}

pub fn end(body: &Value) -> End {
    End {
        ranks: items(&body["ranks"]).map(number).collect(),
        scores: items(&body["scores"]).map(number).collect(),
        reason: text(&body["reason"]),
        events: items(&body["events"]).filter_map(event).collect(),
    }
}

pub fn from_action(action: &Action) -> Value {
    match action {
        Action::Play { card, on } => json!({"play": {"card": card.0, "on": on.0}}),
        Action::Challenge { card } => json!({"challenge": {"card": card.0}}),
        Action::Swap { give, take } => json!({"swap": {"give": give.0, "take": take.0}}),
        Action::Call { grid } => {
            json!({"call": {"grid": grid.iter().map(|card| card.0).collect::<Vec<_>>()}})
        }
        Action::Draw => json!({"draw": {}}),
        Action::Give { card, to } => json!({"give": {"card": card.0, "to": to}}),
        Action::Ask { seat, wanted } => json!({"ask": {"seat": seat, "wanted": wanted}}),
        Action::Wait => json!({"wait": {}}),
    }
}

/// `None` for a kind of action that this kit does not know.
fn action(value: &Value) -> Option<Action> {
    let (kind, body) = value.as_object()?.iter().next()?;
    let card = |key: &str| Card(number(&body[key]));
    Some(match kind.as_str() {
        "play" => Action::Play { card: card("card"), on: card("on") },
        "challenge" => Action::Challenge { card: card("card") },
        "swap" => Action::Swap { give: card("give"), take: card("take") },
        "call" => Action::Call { grid: cards(&body["grid"]) },
        "draw" => Action::Draw,
        "give" => Action::Give { card: card("card"), to: number(&body["to"]) },
        "ask" => Action::Ask { seat: number(&body["seat"]), wanted: text(&body["wanted"]) },
        "wait" => Action::Wait,
        _ => return None,
    })
}

fn event(body: &Value) -> Option<Event> {
    Some(Event {
        tick: number(&body["tick"]),
        seat: number(&body["seat"]),
        action: action(&body["action"])?,
        outcome: text(&body["outcome"]),
    })
}

pub fn number<T: TryFrom<i64> + Default>(value: &Value) -> T {
    value.as_i64().and_then(|whole| whole.try_into().ok()).unwrap_or_default()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn cards(value: &Value) -> Vec<Card> {
    items(value).map(number).map(Card).collect()
}
