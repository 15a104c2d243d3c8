//! The proof of a branch: of the tasks that it ticks, and of the functions that it adds.

use anyhow::Result;
use lockgate_core::app::Visit;
use lockgate_core::config::FILE;
use lockgate_core::finding::Level;
use lockgate_core::gate::{self, Subject, Work};
use lockgate_core::id::TreeId;
use lockgate_core::message::{self, proof::Remark};
use lockgate_core::proof::Proof;
use lockgate_core::proof::notes::Claim;
use lockgate_core::run::ScanState;
use lockgate_core::text;

use super::item::Item;
use crate::world::World;

/// The tasks that the branch ticks, in all the lists that it touches.
pub fn claims(world: &World, base: &TreeId, patterns: &[String]) -> Result<Vec<Claim>> {
    let (scan, mut claims) = (ScanState::default(), Vec::new());
    for path in super::tasks::lists(world, base, patterns)? {
        let subject = Subject { task_list: Some(&path), ..Subject::bare(Work::Branch, base, &scan) };
        claims.extend(gate::proof::claims(&subject, world)?);
    }
    Ok(claims)
}

/// All that `proof` has to say, each at its line.
pub fn items(proof: &Proof) -> Vec<Item> {
    each(message::proof::holds(proof), [message::proof::nudges(proof), message::proof::notices(proof)].concat())
}

/// The same of the running app. A fault comes with the last of the server's words.
pub fn of_the_app(visit: &Visit) -> Vec<Item> {
    let unseen = |message| Remark { kind: "unknown-app", path: String::new(), line: 1, message };
    let others = message::app::nudges(visit).into_iter().chain(message::app::not_seen(visit).into_iter().map(unseen));
    let mut items = each(message::app::holds(visit), others.collect());
    for (item, fault) in items.iter_mut().zip(visit.new_faults()) {
        item.message.extend(fault.words.lines().last().map(|words| format!(" ({})", text::line(words, 160))));
    }
    items
}

/// What is about the whole change stands at the config.
fn each(holds: Vec<Remark>, others: Vec<Remark>) -> Vec<Item> {
    let item = |level: Level| {
        move |Remark { kind, path, line, message }| Item {
            level,
            ..Item::hold(kind, if path.is_empty() { FILE } else { &path }, line, &message, "")
        }
    };
    holds.into_iter().map(item(Level::Hold)).chain(others.into_iter().map(item(Level::Nudge))).collect()
}
