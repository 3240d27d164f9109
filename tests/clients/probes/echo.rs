use referee_kit::*;

struct Echo;

fn numbers(cards: &[Card]) -> Vec<u16> {
    cards.iter().map(|card| card.0).collect()
}

fn say_steps(events: &[Event]) {
    for event in events {
        let Action::Play { card, .. } = event.action else { panic!("not a play") };
        eprintln!("{:?}", (event.tick, event.seat, card.0, &event.outcome));
    }
}

impl Bot for Echo {
    fn setup(&mut self) -> std::io::Result<()> {
        eprintln!("setup");
        Ok(())
    }

    fn on_start(&mut self, s: &Start) {
        eprintln!("start {:?}", (&s.game, s.seat, s.players, s.seed, s.move_ms));
        eprintln!("{:?}", (&s.clock, s.tick_ms, &s.params["depth"]));
        let o = s.options.clone();
        eprintln!("{} {}", o.deck_size.unwrap(), o.catch.unwrap());
        eprintln!("{:?}", [o.size, o.hand_size].map(Option::unwrap));
        eprintln!("{:?}", [o.gift_on, o.skip_on, o.ending].map(Option::unwrap));
    }

    fn act(&mut self, t: &Turn, start: &Start) -> Action {
        eprintln!("turn {:?}", (&start.game, t.id, t.tick, t.last_think_us));
        say_steps(&t.events);
        let v = &t.view;
        eprintln!("{:?}", (numbers(&v.hand), numbers(&v.centre), &v.hand_sizes, v.stock));
        eprintln!("{:?}", (&v.frozen, &v.pairs, numbers(&v.open_hands[1])));
        t.legal[t.id - 1].clone()
    }

    fn on_end(&mut self, end: &End) {
        eprintln!("end {:?}", (&end.ranks, &end.scores, &end.reason));
        say_steps(&end.events);
    }
}

fn main() -> std::io::Result<()> {
    run(Echo)
}
