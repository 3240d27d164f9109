mod cards;
use cards::{find_grid, Card};

fn main() {
    let cards: Vec<_> = std::env::args().skip(1).map(|word| Card(word.parse().unwrap())).collect();
    for &a in &cards {
        let traits = ["3", "star", "red"].map(|word| u8::from(a.has_trait(word)));
        print!("{a} {} {} {} {traits:?}", a.number(), a.shape(), a.colour());
        for &b in &cards {
            let kinds = [a.is_tic(b), a.is_single(b), a.is_nic(b)].map(u8::from);
            print!(" {} {kinds:?}", a.shared(b));
        }
        println!();
    }
    for count in [125, 15] {
        let grid = find_grid(&cards[..count], 4).unwrap_or_default();
        println!("grid {:?}", grid.iter().map(|card| card.0).collect::<Vec<_>>());
    }
}
