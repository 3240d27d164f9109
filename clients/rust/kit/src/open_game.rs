//! For a bot that plays an open game: any game but the four TIC games.
//!
//! The types are its own, so that a TIC bot's `match` on an action need not know of moves.

use std::collections::HashMap;
use std::io;

pub use serde_json::{json, Value};

use crate::connection::{self, FirstLegal, Player};
use crate::json::{clocks, items, number, resign, text};
use crate::TicPlayer;

/// Comes before the JSON in an `Action::Move` that is not text, as in RFC 7464. A variant of its
/// own would break each bot's `match`.
const JSON_MARK: char = '\u{1e}';

/// A match begins.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Start {
    pub game: String,
    /// This bot's seat, from 0.
    pub seat: usize,
    pub players: usize,
    /// For the bot's own randomness.
    pub seed: u64,
    /// The most think time that one answer may take. 0 means no deadline.
    pub move_ms: u64,
    /// Extra think time for the whole match. What an answer takes beyond `move_ms` comes out of it.
    pub bank_ms: u64,
    /// "race" or "lockstep".
    pub clock: String,
    /// The think time that one tick stands for in a race.
    pub tick_ms: u64,
    /// An object with all of the game's options.
    pub options: Value,
    /// The values given after the bot's name, as in `my-bot,depth=3`.
    pub params: HashMap<String, String>,
}

/// The bot must act.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Turn {
    /// Counts this seat's turns in the match, from 1.
    pub id: usize,
    pub tick: u64,
    /// All that this seat may know. The game's rules say what it holds.
    pub state: Value,
    /// What has happened since this seat last heard, its own moves included, oldest first.
    pub events: Vec<Event>,
    /// The allowed actions, any `Wait` last. In a game with free moves they are examples.
    pub legal: Vec<Action>,
    /// The think time charged for this seat's last action, in microseconds.
    pub last_think_us: u64,
    /// What is left of the bank; 0 if the match has none.
    pub bank_ms: u64,
}

/// A seat's `action` and its `outcome`, or else what the game `tell`s this seat.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Event {
    pub tick: u64,
    pub seat: usize,
    pub action: Option<Action>,
    pub outcome: String,
    pub tell: Option<Value>,
}

/// The match is over.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct End {
    /// By seat: its place. 1 is best, and equal seats share a place.
    pub ranks: Vec<usize>,
    pub scores: Vec<f64>,
    pub reason: String,
    /// What has happened since this seat's last turn.
    pub events: Vec<Event>,
    /// This seat's last state.
    pub state: Value,
}

/// One thing that a seat does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Make the move with this text. A move that is another JSON value is a `Move` too: make it
    /// with [`Action::json_move`], and read it with [`Action::move_value`].
    Move(String),
    /// In a race, sleep until the state changes.
    Wait,
}

impl Action {
    /// The move that is this value, such as `json!([{"ship": 3, "go": "n"}])`. A string is text.
    pub fn json_move(value: impl Into<Value>) -> Self {
        match value.into() {
            Value::String(text) if !text.starts_with(JSON_MARK) => Self::Move(text),
            value => Self::Move(format!("{JSON_MARK}{value}")),
        }
    }

    /// A move's value, which is a string if the move is text. `None` for `Wait`.
    pub fn move_value(&self) -> Option<Value> {
        let Self::Move(text) = self else { return None };
        let value = text.strip_prefix(JSON_MARK).and_then(|json| json.parse().ok());
        Some(value.unwrap_or_else(|| text.as_str().into()))
    }
}

/// What a bot implements. One process plays many matches, one at a time.
pub trait Bot {
    /// Runs once, before hello. Load models here: it is not think time.
    fn setup(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Is told that a match begins. Its time is charged to the first action.
    fn on_start(&mut self, _start: &Start) {}

    /// Is told before each turn, if there is a time control, what each seat has left and what
    /// each of its moves adds.
    fn on_clocks(&mut self, _time_left_ms: &[u64], _increment_ms: &[u64]) {}

    /// Answers a turn.
    fn act(&mut self, turn: &Turn, start: &Start) -> Action;

    /// Is asked after each `act`. True gives up the match instead: a loss, but no fault.
    fn resigns(&mut self) -> bool {
        false
    }

    /// Is told the result.
    fn on_end(&mut self, _end: &End) {}
}

/// Plays until the referee closes standard input.
pub fn run(bot: impl Bot) -> io::Result<()> {
    connection::play(&mut FirstLegal, &mut OpenPlayer(bot, Start::default()))
}

/// The same, with a second bot that plays the TIC games.
pub fn run_both(bot: impl Bot, tic_bot: impl crate::Bot) -> io::Result<()> {
    let mut tic = TicPlayer(tic_bot, crate::Start::default());
    connection::play(&mut tic, &mut OpenPlayer(bot, Start::default()))
}

/// A bot, and the start of its current match. A state can be large, so it is moved, not copied.
struct OpenPlayer<B>(B, Start);

impl<B: Bot> Player for OpenPlayer<B> {
    fn setup(&mut self) -> io::Result<()> {
        self.0.setup()
    }

    fn start(&mut self, body: &Value) {
        self.1 = start(body);
        self.0.on_start(&self.1);
    }

    fn act(&mut self, body: &mut Value) -> Value {
        if let Some((time_left_ms, increment_ms)) = clocks(body) {
            self.0.on_clocks(&time_left_ms, &increment_ms);
        }
        match self.0.act(&turn(body), &self.1).move_value() {
            _ if self.0.resigns() => resign(),
            Some(value) => json!({"move": value}),
            None => json!({"wait": {}}),
        }
    }

    fn end(&mut self, body: &mut Value) {
        self.0.on_end(&end(body));
    }
}

fn start(body: &Value) -> Start {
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

fn turn(body: &mut Value) -> Turn {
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

fn end(body: &mut Value) -> End {
    End {
        ranks: items(&body["ranks"]).map(number).collect(),
        scores: items(&body["scores"]).filter_map(Value::as_f64).collect(),
        reason: text(&body["reason"]),
        events: items(&body["events"]).map(event).collect(),
        state: body["state"].take(),
    }
}

/// `None` for a kind of action that this kit does not know.
fn action(value: &Value) -> Option<Action> {
    match value.get("move") {
        Some(body) => Some(Action::json_move(body.clone())),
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
