//! For a bot that plays an open game: any game but the four TIC games.
//!
//! The types are its own, so that a TIC bot's `match` on an action need not know of moves.

use std::collections::HashMap;
use std::io;

pub use serde_json::{json, Value};

use crate::connection;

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
    /// Make the move with this text.
    Move(String),
    /// In a race, sleep until the state changes.
    Wait,
}

/// What a bot implements. One process plays many matches, one at a time.
pub trait Bot {
    /// Runs once, before hello. Load models here: it is not think time.
    fn setup(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Is told that a match begins. Its time is charged to the first action.
    fn on_start(&mut self, _start: &Start) {}

    /// Answers a turn.
    fn act(&mut self, turn: &Turn, start: &Start) -> Action;

    /// Is told the result.
    fn on_end(&mut self, _end: &End) {}
}

/// Plays until the referee closes standard input.
pub fn run(mut bot: impl Bot) -> io::Result<()> {
    connection::play(None, Some(&mut bot))
}

/// The same, with a second bot that plays the TIC games.
pub fn run_both(mut bot: impl Bot, mut tic_bot: impl crate::Bot) -> io::Result<()> {
    connection::play(Some(&mut tic_bot), Some(&mut bot))
}
