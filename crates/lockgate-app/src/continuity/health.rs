//! The findings of `doctor` and `watch`. Finding them changes nothing.

use std::collections::HashMap;

use anyhow::Result;
use lockgate_core::config::Freshness;
use lockgate_core::continuity::health::{self, Activity, Finding, Level, Mishap};
use lockgate_core::entry::EntryKind;
use lockgate_core::facts::Facts;
use lockgate_system::env;

use super::{episodes, notes, setup};
use crate::call::Call;
use crate::versions::Needed;
use crate::world::World;
use lockgate_system::store::Query;
use lockgate_system::store::receipts::Line;

/// All that `watch` looks at, after the versions of git and the hosts, which are too slow to ask again and again.
pub fn doctor(call: &Call) -> Result<Vec<Finding>> {
    let hosts: Vec<_> = lockgate_hosts::ALL.into_iter().filter(|host| which::which(host.name()).is_ok()).collect();
    let needed = Needed::all(&hosts);
    let versions = needed.iter().map(Needed::finding);
    // A git that is too old may be why the rest cannot be looked at.
    let rest = examine(call).or_else(|error| needed[0].too_old().map(|_| Vec::new()).ok_or(error))?;
    Ok(versions.chain(rest).collect())
}

fn examine(call: &Call) -> Result<Vec<Finding>> {
    let Ok(world) = call.world() else {
        let inert = Finding::warn("config", "repository", "this is no git worktree, so no gate applies", "git init");
        return Ok(setup::hosts(call, None).into_iter().chain([inert]).collect());
    };
    let receipts = world.store.receipts()?;
    let mut findings = setup::hosts(call, world.store.exists().then_some(&receipts));
    let mishap = |line: Line| Mishap { at: line.at, event: line.event.unwrap_or_default(), failure: line.failure };
    let mishaps = episodes::mishaps(&world, &receipts)?.into_iter().map(mishap).collect();
    let mut activity = Activity { mishaps, ..Activity::default() };
    if let Some(failure) = ledger_failure(&world) {
        // The thresholds, the notes and the episodes are all in the ledger.
        let lifecycle = health::lifecycle(&activity, env::now(), Freshness::default());
        findings.extend([failure].into_iter().chain(lifecycle.into_iter().filter(|it| it.level != Level::Ok)));
        return Ok(findings);
    }
    findings.extend(setup::project(&world)?);
    findings.extend(super::scratch::findings(&world)?);
    if world.store.exists() {
        findings.push(Finding::ok("store", "ledger", "sound"));
        let (trees, worktree) = (world.trees()?, world.repo.worktree());
        for run in world
            .store
            .board()?
            .runs
            .iter()
            .filter(|run| run.worktree == worktree && !run.is_pipeline() && trees.is_lost(&run.start.base))
        {
            let message = format!(
                "the tree that {} began on is lost, so the scan and the critic cannot see its whole change",
                run.name()
            );
            findings.push(Finding::fail("store", "snapshots", message, "lockgate recover"));
        }
        let malformed = notes::find(&world)?.malformed;
        findings
            .extend(malformed.map(|why| Finding::fail("store", "handover", why, "write a new one: lockgate handover")));
        read_activity(&world, &receipts, &mut activity)?;
    }
    findings.extend(health::lifecycle(&activity, env::now(), world.policy()?.config.session.freshness));
    Ok(findings)
}

fn ledger_failure(world: &World) -> Option<Finding> {
    if let Some(why) = world.store.unwritable() {
        return Some(Finding::fail(
            "store",
            "folder",
            why,
            "make it yours again, with chown if need be, then: lockgate recover",
        ));
    }
    let (message, fix) = match world.store.exists().then(|| world.store.damage())? {
        Ok(damage) => (format!("damaged, so no gate applies: {}", damage?), "lockgate recover"),
        Err(error) => (format!("{error:#}"), "fix that cause, then: lockgate doctor"),
    };
    Some(Finding::fail("store", "ledger", message, fix))
}

fn read_activity(world: &World, receipts: &[Line], activity: &mut Activity) -> Result<()> {
    let (ledger, worktree, branch) = (world.store.ledger()?, world.repo.worktree(), world.repo.head().branch);
    let of = |kind| Query { kind: Some(kind), ..Query::default() };
    let here = |kind| Query { key: Some(branch.as_deref().unwrap_or_default()), worktree: Some(&worktree), ..of(kind) };
    let mut newest = None;
    // Each has a hook of its own, so a fresh checkpoint does not show that handovers are written.
    for kind in [EntryKind::Checkpoint, EntryKind::Handover] {
        ledger.each(&Query { last: Some(1), ..here(kind) }, |seq, record| newest = Some((seq, record.at)))?;
    }
    // An episode that moved to another branch or worktree has left its handover there.
    let (after, mut handed_over) = (newest.map_or(0, |(seq, _)| seq), HashMap::new());
    ledger.each(&Query { after, ..of(EntryKind::Handover) }, |seq, record| {
        _ = handed_over.insert(record.conversation, seq)
    })?;
    ledger.each(&Query { after, ..here(EntryKind::EpisodeOpened) }, |seq, record| {
        activity.opened_since += usize::from(handed_over.get(&record.conversation).is_none_or(|last| *last < seq));
    })?;
    ledger.each(&of(EntryKind::EpisodeOpened), |_, _| activity.episodes += 1)?;
    activity.newest_note = newest.map(|(_, at)| at);
    activity.open =
        episodes::open(world, receipts)?.into_iter().map(|open| (open.conversation.to_string(), open.seen)).collect();
    Ok(())
}

/// What is not well now, and how that differs from `before`. The first look says so if nothing fails.
pub fn drift(call: &Call, before: Option<&[Finding]>) -> Result<(Vec<Finding>, Vec<Finding>)> {
    let mut now = examine(call)?;
    now.retain(|finding| finding.level != Level::Ok);
    let old = before.unwrap_or_default();
    let same = |a: &Finding, b: &Finding| a.category == b.category && a.subject == b.subject;
    let come = now.iter().filter(|it| !old.iter().any(|old| same(old, it) && old.level == it.level)).cloned();
    let gone = old.iter().filter(|old| !now.iter().any(|it| same(old, it)));
    let mut news: Vec<_> = come.chain(gone.map(|old| Finding::ok(old.category, &old.subject, "cleared"))).collect();
    if before.is_none() && now.iter().all(|finding| finding.level != Level::Fail) {
        news.push(Finding::ok("lifecycle", "watch", "no drift"));
    }
    Ok((now, news))
}
