//! The conversation with the referee.

use std::io::{self, Write};

use serde_json::{json, Value};

use crate::{json, open_game, open_json, Bot, Start};

const TIC_GAMES: [&str; 4] = ["times-a-ticking", "gridsy", "tic-a-long", "go-ticking"];

/// Hands each match to the bot for its kind of game.
pub fn play(
    mut tic_bot: Option<&mut dyn Bot>,
    mut open_bot: Option<&mut dyn open_game::Bot>,
) -> io::Result<()> {
    tic_bot.iter_mut().try_for_each(|bot| bot.setup())?;
    open_bot.iter_mut().try_for_each(|bot| bot.setup())?;
    send(&json!({"hello": {}}))?;
    let mut seat = Seat::Empty;
    for line in io::stdin().lines() {
        let mut message: Value = serde_json::from_str(&line?)?;
        if let Some(body) = message.get("start") {
            let game = json::text(&body["game"]);
            seat = match (TIC_GAMES.contains(&game.as_str()), &mut tic_bot, &mut open_bot) {
                (true, Some(bot), _) => Seat::Tic(*bot, json::start(body)),
                (false, _, Some(bot)) => Seat::Open(*bot, open_json::start(body)),
                _ => Seat::Empty,
            };
            seat.start(&game);
        } else if let Some(body) = message.get_mut("turn") {
            let action = seat.act(body);
            send(&json!({"id": body["id"], "action": action}))?;
        } else if let Some(body) = message.get_mut("end") {
            seat.end(body);
        }
    }
    Ok(())
}

/// Who plays the current match.
enum Seat<'a> {
    Tic(&'a mut dyn Bot, Start),
    Open(&'a mut dyn open_game::Bot, open_game::Start),
    Empty,
}

impl Seat<'_> {
    fn start(&mut self, game: &str) {
        match self {
            Seat::Tic(bot, start) => bot.on_start(start),
            Seat::Open(bot, start) => bot.on_start(start),
            Seat::Empty => eprintln!(
                "This bot has no act for {game}, so it takes the first legal action. \
                 For a starter that has one: referee bot new rust DIR --game {game}"
            ),
        }
    }

    fn act(&mut self, body: &mut Value) -> Value {
        match self {
            Seat::Tic(bot, start) => {
                if let Some(bank_ms) = body["bank_ms"].as_u64() {
                    bot.on_bank(bank_ms);
                }
                json::from_action(&bot.act(&json::turn(body), start))
            }
            Seat::Open(bot, start) => {
                open_json::from_action(bot.act(&open_json::turn(body), start))
            }
            Seat::Empty => body["legal"][0].take(),
        }
    }

    fn end(&mut self, body: &mut Value) {
        match self {
            Seat::Tic(bot, _) => bot.on_end(&json::end(body)),
            Seat::Open(bot, _) => bot.on_end(&open_json::end(body)),
            Seat::Empty => {}
        }
    }
}

fn send(message: &Value) -> io::Result<()> {
    let mut output = io::stdout().lock();
    writeln!(output, "{message}")?;
    output.flush()
}
