//! Secrets of well-known formats.
