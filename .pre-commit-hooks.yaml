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
