//! Checklist rules learned from corrections, and the folder that holds them.
