//! A hook's part in learning rules. It works in every folder, with or without a store.

use anyhow::Result;
use lockgate_core::event::Reply;

use super::Hook;

pub(super) fn answer(_: &Hook, _: &mut Reply) -> Result<()> {
    Ok(())
}
