- id: lockgate
  name: lockgate
  description: Scan what is staged for weakened tests, softened checks and secrets. Needs lockgate on PATH.
  entry: lockgate verify --staged
  language: system
  pass_filenames: false
  # A commit that only deletes a test has no file to pass.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: lockgate-verify
  name: lockgate verify
  description: Before a push, judge the whole branch as CI will. Needs lockgate on PATH.
  entry: lockgate verify
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"

- id: lockgate-prove
  name: lockgate prove
  description: Before a push, take the branch's work out of a copy, and see which tests notice. Needs lockgate on PATH.
  entry: lockgate prove --branch
  language: system
  pass_filenames: false
  always_run: true
  # A function that no test notices is only pointed out, and would not be shown otherwise.
  verbose: true
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"
