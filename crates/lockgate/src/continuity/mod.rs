//! Checkpoints, handovers, health and retention: the part that reads and writes.
