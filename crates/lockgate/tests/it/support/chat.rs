//! One conversation, as Claude Code would report it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{BINARY, Ran, Shop, TASKS_FILE, assert_has, run};

pub struct Chat<'a> {
    shop: &'a Shop,
    pub id: String,
    pub cwd: PathBuf,
    /// The answer to its start.
    pub briefing: Answer,
}

#[derive(Debug, Default)]
pub struct Answer {
    /// Why a tool call was denied or a turn held; or the answer to a typed command that needs no model.
    pub refusal: Option<String>,
    pub to_agent: String,
    pub to_person: String,
    /// Null where the hook was silent.
    pub json: Value,
}

impl Answer {
    /// All of its texts.
    pub fn text(&self) -> String {
        format!("{}{}{}", self.refusal.as_deref().unwrap_or_default(), self.to_person, self.to_agent)
    }
}

fn unique(prefix: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("{prefix}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

impl<'a> Chat<'a> {
    /// `source` is `startup`, `resume` or `clear`.
    pub fn start(shop: &'a Shop, cwd: &Path, source: &str) -> Self {
        let mut chat = Self { shop, id: unique("chat"), cwd: cwd.into(), briefing: Answer::default() };
        chat.briefing = chat.send("SessionStart", json!({"source": source}));
        chat
    }

    pub fn transcript(&self) -> PathBuf {
        self.shop.scratch.join(format!("{}.jsonl", self.id))
    }

    /// The event `name`, with `fields`.
    pub fn event(&self, name: &str, fields: Value) -> String {
        let mut event = json!({
            "hook_event_name": name, "session_id": self.id, "cwd": self.cwd, "transcript_path": self.transcript(),
            "permission_mode": "default", "model": "claude-opus-5-6",
        });
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        super::platform::spell_paths(&mut event);
        event.to_string()
    }

    /// `program` as the host would start it.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.shop.command(program, &self.cwd);
        command.env("CLAUDE_CODE_SESSION_ID", &self.id).env("CLAUDE_CODE_ENTRYPOINT", "cli");
        command
    }

    pub fn send(&self, name: &str, fields: Value) -> Answer {
        let printed = run(self.command(BINARY).args(["hook", "claude"]), &self.event(name, fields)).ok();
        let json: Value = if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() };
        let (text, specific) = (|value: &Value| value.as_str().map(String::from), &json["hookSpecificOutput"]);
        let mut context = text(&specific["additionalContext"]);
        let hold = context.take_if(|_| name == "Stop");
        let mut told = text(&json["systemMessage"]);
        let answer = told.take_if(|_| json["continue"] == false);
        Answer {
            refusal: hold.or(answer).or(text(&json["reason"])).or(text(&specific["permissionDecisionReason"])),
            to_agent: context.unwrap_or_default(),
            to_person: told.unwrap_or_default(),
            json,
        }
    }

    pub fn prompt(&self, text: &str) -> Answer {
        self.send("UserPromptSubmit", json!({"prompt": text}))
    }

    /// A person types `/lockgate:LINE`.
    pub fn typed(&self, line: &str) -> Answer {
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        self.prompt(&format!("/lockgate:{line}"));
        self.send("UserPromptExpansion", json!({"command_name": format!("lockgate:{name}"), "command_args": arguments}))
    }

    pub fn tool(&self, name: &str, input: Value) -> Answer {
        self.send("PreToolUse", json!({"tool_name": name, "tool_input": input, "tool_use_id": unique("call")}))
    }

    /// The Write tool, which writes unless it is denied.
    pub fn write(&self, path: &str, text: &str) -> Answer {
        let path = self.cwd.join(path);
        let answer = self.tool("Write", json!({"file_path": path, "content": text}));
        if answer.refusal.is_none() {
            self.shop.put(path.to_str().unwrap(), text);
        }
        answer
    }

    /// A person accepts `plan` in plan mode.
    pub fn accept(&self, plan: &str) -> Answer {
        let response = json!({"plan": plan, "isAgent": false});
        self.send("PostToolUse", json!({"tool_name": "ExitPlanMode", "tool_input": {}, "tool_response": response}))
    }

    pub fn tick(&self) {
        let tasks = std::fs::read_to_string(self.cwd.join(TASKS_FILE)).unwrap();
        assert_eq!(self.write(TASKS_FILE, &tasks.replace("[ ]", "[x]")).refusal, None);
    }

    /// The Bash tool. A denial is the exit code 126.
    pub fn shell(&self, line: &str) -> Ran {
        match self.tool("Bash", json!({"command": line})).refusal {
            Some(stderr) => Ran { code: 126, stdout: String::new(), stderr },
            None => {
                let ran = run(self.command("/bin/sh").env("LOCKGATE_AGENT", "1").args(["-c", line]), "");
                self.send(
                    "PostToolUse",
                    json!({"tool_name": "Bash", "tool_input": {"command": line}, "tool_response": {}}),
                );
                ran
            }
        }
    }

    /// Spawns a subagent in the background. Gives its id, and the input that it was really spawned with.
    #[track_caller]
    pub fn spawn(&self, agent: &str, prompt: &str) -> (String, Value) {
        let (id, input) = (unique("agent"), json!({"subagent_type": agent, "prompt": prompt}));
        let mut call = json!({"tool_name": "Agent", "tool_input": input, "tool_use_id": unique("call")});
        let answer = self.send("PreToolUse", call.clone());
        assert_eq!(answer.refusal, None);
        call["tool_response"] = json!({"agentId": id});
        self.send("PostToolUse", call);
        (id, answer.json["hookSpecificOutput"].get("updatedInput").cloned().unwrap_or(input))
    }

    pub fn finish(&self, id: &str, agent: &str, message: &str) -> Answer {
        let fields = json!({"agent_id": id, "agent_type": agent, "model": "claude-sonnet-5-6", "last_assistant_message": message});
        self.send("SubagentStop", fields)
    }

    /// A subagent from its spawn to its last message. Gives the prompt that it got.
    #[track_caller]
    pub fn agent(&self, agent: &str, prompt: &str, message: &str) -> String {
        let (id, input) = self.spawn(agent, prompt);
        self.finish(&id, agent, message);
        input["prompt"].as_str().unwrap().into()
    }

    /// Gives the briefing that follows.
    pub fn compact(&self) -> Answer {
        self.send("PreCompact", json!({"trigger": "manual"}));
        self.send("SessionStart", json!({"source": "compact"}))
    }

    pub fn end(&self) -> Answer {
        self.send("SessionEnd", json!({"reason": "prompt_input_exit"}))
    }

    pub fn stop(&self) -> Answer {
        self.stop_saying("All done.")
    }

    pub fn stop_saying(&self, last_words: &str) -> Answer {
        self.send("Stop", json!({"last_assistant_message": last_words, "background_tasks": []}))
    }

    /// Asserts that a Stop is held with `naming` in the reason, and gives the reason.
    #[track_caller]
    pub fn held(&self, naming: &str) -> String {
        let answer = self.stop();
        let reason = answer.refusal.unwrap_or_else(|| panic!("the turn was released: {}", answer.to_person));
        assert_has(&reason, naming);
        reason
    }

    /// Asserts that a Stop is released with no fault, and gives what the person is told.
    #[track_caller]
    pub fn released(&self) -> String {
        let answer = self.stop();
        assert!(answer.refusal.is_none() && !answer.to_person.contains("lockgate failed"), "{}", answer.text());
        answer.to_person
    }
}
