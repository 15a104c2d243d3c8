//! The binary's tests: through the command line and the hook, and end to end in the real hosts.
#![cfg(unix)]

mod slow_apps;
mod support;

mod agents;
mod app;
mod claude;
mod continuity;
mod fairness;
mod faults;
mod flow;
mod frozen;
mod gate;
mod hosts;
mod java;
mod later_release;
mod layout;
mod manual;
mod one_judgement;
mod portable;
mod privacy;
mod proof;
mod reading;
mod related;
mod release;
mod report;
mod rules;
mod scan;
mod scratch;
mod silence;
mod trees;
mod unattended;
mod verify;
mod whole;
mod workflows;
