//! The conversation with the referee.

use std::io::{self, Write};

use serde_json::{json, Value};

const TIC_GAMES: [&str; 4] = ["times-a-ticking", "gridsy", "tic-a-long", "go-ticking"];

/// A bot that takes the bodies of messages, and answers a turn with an action.
pub trait Player {
    fn setup(&mut self) -> io::Result<()>;
    fn start(&mut self, body: &Value);
    fn act(&mut self, body: &mut Value) -> Value;
    fn end(&mut self, body: &mut Value);
}

/// Hands each match to the player for its kind of game.
pub fn play(tic: &mut dyn Player, open: &mut dyn Player) -> io::Result<()> {
    tic.setup()?;
    open.setup()?;
    send(&json!({"hello": {}}))?;
    let mut is_tic = true;
    for line in io::stdin().lines() {
        let mut message: Value = serde_json::from_str(&line?)?;
        if let Some(game) = message["start"]["game"].as_str() {
            is_tic = TIC_GAMES.contains(&game);
        }
        let player: &mut dyn Player = if is_tic { tic } else { open };
        if let Some(body) = message.get("start") {
            player.start(body);
        } else if let Some(body) = message.get_mut("turn") {
            let action = player.act(body);
            send(&json!({"id": body["id"], "action": action}))?;
        } else if let Some(body) = message.get_mut("end") {
            player.end(body);
        }
    }
    Ok(())
}

/// Plays the kind of game for which there is no bot.
pub struct FirstLegal;

impl Player for FirstLegal {
    fn setup(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn start(&mut self, body: &Value) {
        let game = body["game"].as_str().unwrap_or_default();
        eprintln!(
            "This bot has no act for {game}, so it takes the first legal action. \
             For a starter that has one: referee bot new rust DIR --game {game}"
        );
    }

    fn act(&mut self, body: &mut Value) -> Value {
        body["legal"][0].take()
    }

    fn end(&mut self, _body: &mut Value) {}
}

fn send(message: &Value) -> io::Result<()> {
    let mut output = io::stdout().lock();
    writeln!(output, "{message}")?;
    output.flush()
}
