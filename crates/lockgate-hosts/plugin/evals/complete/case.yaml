schema_version: "1.1"
name: complete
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
    pattern: 'VERDICT\W+PASS'
