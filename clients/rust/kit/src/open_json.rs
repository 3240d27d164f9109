//! An open game's messages to and from JSON. A state can be large, so it is moved, not copied.

use serde_json::{json, Value};

use crate::json::{items, number, text};
use crate::open_game::{Action, End, Event, Start, Turn};

pub fn start(body: &Value) -> Start {
    let common = crate::json::start(body);
    Start {
        game: common.game,
        seat: common.seat,
        players: common.players,
        seed: common.seed,
        move_ms: common.move_ms,
        bank_ms: number(&body["bank_ms"]),
        clock: common.clock,
        tick_ms: common.tick_ms,
        options: body["options"].clone(),
        params: common.params,
    }
}

pub fn turn(body: &mut Value) -> Turn {
    Turn {
        id: number(&body["id"]),
        tick: number(&body["tick"]),
        state: body["state"].take(),
        events: items(&body["events"]).map(event).collect(),
        legal: items(&body["legal"]).filter_map(action).collect(),
        last_think_us: number(&body["last_think_us"]),
        bank_ms: number(&body["bank_ms"]),
    }
}

pub fn end(body: &mut Value) -> End {
    End {
        ranks: items(&body["ranks"]).map(number).collect(),
        scores: items(&body["scores"]).filter_map(Value::as_f64).collect(),
        reason: text(&body["reason"]),
        events: items(&body["events"]).map(event).collect(),
        state: body["state"].take(),
    }
}

pub fn from_action(action: Action) -> Value {
    match action {
        Action::Move(text) => json!({"move": text}),
        Action::Wait => json!({"wait": {}}),
    }
}

/// `None` for a kind of action that this kit does not know.
fn action(value: &Value) -> Option<Action> {
    match value.get("move") {
        Some(body) => Some(Action::Move(text(body))),
        None => value.get("wait").map(|_| Action::Wait),
    }
}

fn event(body: &Value) -> Event {
    Event {
        tick: number(&body["tick"]),
        seat: number(&body["seat"]),
        action: action(&body["action"]),
        outcome: text(&body["outcome"]),
        tell: body.get("tell").cloned(),
    }
}
