//! The engine, driven as a host drives it, in a world that lives in memory.

mod budgets;
mod checks;
mod custom;
mod driver;
mod feature;
mod messages;
mod people;
mod pipelines;
mod plan;
mod project;
mod proof;
mod properties;
mod slice;
mod stop;
mod world;
