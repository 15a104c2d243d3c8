//! Real agent hosts and scripted models for lockgate's end-to-end tests.
