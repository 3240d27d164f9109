//! Connects a bot to the referee over JSON lines, and has helpers for cards.

mod cards;
mod json;
mod messages;

use std::io::{self, Write};

use serde_json::{json, Value};

pub use cards::{find_grid, Card};
pub use messages::{Action, End, Event, Options, Start, Turn, View};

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
    bot.setup()?;
    send(&json!({"hello": {}}))?;
    let mut start = Start::default();
    for line in io::stdin().lines() {
        let message: Value = serde_json::from_str(&line?)?;
        if let Some(body) = message.get("start") {
            start = json::start(body);
            bot.on_start(&start);
        } else if let Some(body) = message.get("turn") {
            let turn = json::turn(body);
            let action = bot.act(&turn, &start);
            send(&json!({"id": turn.id, "action": json::from_action(&action)}))?;
        } else if let Some(body) = message.get("end") {
            bot.on_end(&json::end(body));
        }
    }
    Ok(())
}

fn send(message: &Value) -> io::Result<()> {
    let mut output = io::stdout().lock();
    writeln!(output, "{message}")?;
    output.flush()
}
