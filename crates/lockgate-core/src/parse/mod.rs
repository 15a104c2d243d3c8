//! Readers for the files and messages that people, agents and test runners write.
