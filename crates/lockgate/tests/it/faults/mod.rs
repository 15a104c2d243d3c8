//! Under load and faults nothing is lost, the person hears why, and nobody is trapped.

mod kill;
mod limits;
mod load;
mod machine;

use lockgate_core::entry::Record;

use crate::support::Shop;

fn records(shop: &Shop) -> Vec<Record> {
    shop.sh("lockgate log --json -n 1000000").ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The board that hooks read is what the ledger adds up to.
#[track_caller]
fn assert_board_is_true(shop: &Shop) {
    let mut replayed = lockgate_core::board::Board::default();
    records(shop).iter().for_each(|record| replayed.apply(record));
    shop.sh("lockgate status").ok();
    let copy: serde_json::Value = serde_json::from_str(&shop.read(".git/lockgate/board.json")).unwrap();
    assert_eq!(copy["board"], serde_json::to_value(replayed).unwrap());
}
