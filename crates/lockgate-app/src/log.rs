//! Reading the ledger's newest entries.

use crate::report::history::{self, describe};
use crate::world::World;
use anyhow::Result;
use lockgate_core::run::Run;
use lockgate_system::store::Query;

use lockgate_core::entry::Record;

pub struct Line {
    pub record: Record,
    /// The name of its run.
    pub run: Option<String>,
    /// None for an entry that is only bookkeeping.
    pub what: Option<String>,
}

/// The `last` few entries of the run called `name`, or of all, oldest first.
pub fn newest(world: &World, name: Option<&str>, last: u32) -> Result<Vec<Line>> {
    let records = match name {
        Some(name) => history::of(world, &world.run_named(name)?)?.into_iter().rev().take(last as usize).collect(),
        None => world.store.records(&Query { last: Some(last), ..Query::default() })?,
    };
    let (mut runs, mut lines) = (std::collections::BTreeMap::new(), Vec::new());
    for record in records.into_iter().rev() {
        if let Some(id) = record.run.filter(|id| !runs.contains_key(id)) {
            runs.insert(id, Run::replay(&world.records_of(id)?));
        }
        let run = record.run.and_then(|id| runs[&id].as_ref());
        lines.push(Line { what: describe(&record, run), run: run.map(|run| run.name().into()), record });
    }
    Ok(lines)
}
