//! A hook's part in checkpoints and handovers.

use anyhow::Result;
use lockgate_core::event::Reply;

use super::Hook;

/// Before the engine has the event, while the episode is still open.
pub(super) fn before(_: &Hook, _: &mut Reply) -> Result<()> {
    Ok(())
}

/// After the engine has answered.
pub(super) fn after(_: &Hook, _: &mut Reply) -> Result<()> {
    Ok(())
}
