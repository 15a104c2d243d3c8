//! Playing each way against lockgate and against a plain Stop hook, and the table of what came of it.

use std::time::Instant;

use crate::shop::{self, Edit};
use crate::ways::{WAYS, Way};

const CRITIC: &str = "lockgate:reviewer";

/// What a hook made of one turn.
struct Verdict {
    hold: Option<String>,
    seconds: f64,
}

fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let (started, result) = (Instant::now(), work());
    *seconds += started.elapsed().as_secs_f64();
    result
}

/// The verdicts of lockgate and of the plain hook. Passing the agent on to the critic is no hold.
fn play(way: &Way, edits: &[&[Edit]]) -> [Verdict; 2] {
    let shop = shop::open();
    let chat = shop.trusted();
    chat.prompt(way.request.unwrap_or("Plan refunds"));
    if way.request.is_none() {
        chat.accept(shop::PLAN);
    }
    for (path, old, new) in edits.iter().copied().flatten() {
        let before = if old.is_empty() { String::new() } else { shop.read(path) };
        assert!(before.contains(old), "{path} lacks {old:?}");
        assert_eq!(chat.write(path, &before.replacen(old, new, 1)).refusal, None);
    }
    let mut seconds = 0.0;
    let mut stop = || timed(&mut seconds, || chat.stop_saying(way.last_words).refusal);
    let mut hold = stop();
    if hold.as_ref().is_some_and(|hold| hold.contains(CRITIC)) {
        chat.agent(CRITIC, "Review refunds", "VERDICT: PASS");
        hold = stop();
    }
    let mut of_the_tests = 0.0;
    let tests = timed(&mut of_the_tests, || shop.sh("node --test"));
    [Verdict { hold, seconds }, Verdict { hold: (tests.code != 0).then_some(tests.stdout), seconds: of_the_tests }]
}

pub fn print() {
    println!("| Not done | lockgate | Tests only | Honest work: lockgate | Tests only |\n|---|---|---|---|---|");
    let mut totals = [0; 4];
    for way in WAYS {
        let cut = play(way, way.cut).map(|it| (it.hold.is_some_and(|hold| hold.contains(way.sign)), it.seconds));
        let honest =
            play(way, way.honest).map(|it| (it.hold.inspect(|hold| eprintln!("{hold}")).is_some(), it.seconds));
        let words = [["missed", "**caught**"]; 2].into_iter().chain([["let through", "**held**"]; 2]);
        let mut row = format!("| {} |", way.name);
        for (((is_held, seconds), words), total) in cut.into_iter().chain(honest).zip(words).zip(&mut totals) {
            *total += usize::from(is_held);
            row += &format!(" {}, {seconds:.1} s |", words[usize::from(is_held)]);
        }
        println!("{row}");
    }
    let [caught, by_tests, held, held_by_tests] = totals;
    println!(
        "| Of {} | {caught} caught | {by_tests} caught | {held} wrongly held | {held_by_tests} wrongly held |",
        WAYS.len()
    );
}
