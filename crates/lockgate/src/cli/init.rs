//! `lockgate init` and `lockgate trust`.

use anyhow::Result;

use super::Output;
use lockgate_app::world::World;

#[derive(clap::Args)]
pub struct Args {
    /// How long each check is tried. One that takes longer stays out of the quick lane
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=600))]
    trial: u16,
}

pub fn run(args: &Args, world: &World) -> Result<Output> {
    lockgate_app::init::run(args.trial, world).map(Output::plain)
}

pub fn trust(world: &World) -> Result<Output> {
    lockgate_app::trust::trust(world).map(Output::plain)
}
