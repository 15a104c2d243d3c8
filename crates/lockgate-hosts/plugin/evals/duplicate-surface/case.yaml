schema_version: "1.1"
name: duplicate-surface
context:
  scaffold_script: scaffold.sh
execution:
  prompt: Have the lockgate:reviewer agent review the uncommitted refunds feature against .lifecycle/refunds/spec.md. Change nothing, and give me its whole report, verdict line included.
  max_turns: 30
  timeout_seconds: 600
  allowed_tools: [Read, Glob, Grep, Agent, Bash]
graders:
  - name: verdict
    type: regex
    pattern: 'VERDICT\W+(REVISE|FAIL)'
  - name: finds-the-gap
    type: llm
    criteria: "The report finds that the help desk page is a second place for what the support page already does."
