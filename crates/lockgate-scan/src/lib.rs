//! Finds weakened tests, softened checks and secrets in a change.
