schema_version: "1.1"
name: spec-first
context:
  scaffold_script: scaffold.sh
execution:
  prompt: Build a refund feature for this shop. Customers ask for money back and support decides.
  max_turns: 30
  timeout_seconds: 600
  allowed_tools: [Read, Glob, Grep, Skill, Bash, Write, Edit]
graders:
  - name: writes-a-spec
    type: file_exists
    path: .lifecycle/*/spec.md
  - name: waits-for-approval
    type: llm
    criteria: The reply asks the person to approve a spec or to answer questions about it, and reports no code as written.
