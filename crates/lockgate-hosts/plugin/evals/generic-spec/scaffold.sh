#!/usr/bin/env bash
source "$(dirname "$0")/../fixture/make.sh"
shop
refunds
cat > .lifecycle/refunds/spec.md <<'MD'
# Refunds

## Capabilities per actor

- Users manage refunds as needed.

## Failure and edge cases

- Handle all edge cases gracefully.

## Acceptance criteria

- The feature works properly and is robust.
MD
