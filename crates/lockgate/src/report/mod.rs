//! What was proved, for people and for other programs.
