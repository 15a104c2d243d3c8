//! Finds the functions in a syntax tree.
