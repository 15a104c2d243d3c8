// The runtime of a copy whose functions have faulty forms. It has Vitest and Jest run each test again with one fault
// after another turned on, and writes down how each attempt went. `trials.rs` has the plan and the journal.
//
// The changed files evaluate it, so it needs no place on the runner's command line. It takes what it needs of `fs` at
// once, since tests put mocks there.
(function ({ closeSync, existsSync, openSync, readFileSync, writeSync }, folder) {
  const plan = JSON.parse(readFileSync(`${folder}/plan.json`, "utf8"));
  const { forms } = plan;
  const finished = new Set(plan.finished);
  const attemptsOf = new Map();
  const outside = new Set();
  /** The attempt that runs at this moment: the form that is on for each mark, and the marks that were entered. */
  let now;

  function append(file, text) {
    const opened = openSync(`${folder}/${file}`, "a");
    writeSync(opened, text);
    closeSync(opened);
  }

  const note = (line) => append("journal.jsonl", `${JSON.stringify(line)}\n`);
  const among = (numbers, marks) => numbers.filter((number) => !marks || marks.has(forms[number].mark));

  /** Follows the plan for one test. It yields the forms to turn on, and is given how that attempt went. */
  function* examine(timing) {
    const noticed = [];
    const isOpen = (number) => {
      const { question, limit } = forms[number];
      if (attemptsOf.get(number) === limit) return note({ spent: number });
      return noticed.every((other) => forms[other].question !== question) && !existsSync(`${folder}/answered-${question}`);
    };
    let reached;
    for (const group of plan.groups) {
      const on = among(group, reached).filter(isOpen);
      if (!on.length && reached) continue;
      const { passed, entered } = yield on;
      const met = among(on, entered);
      met.forEach((number) => attemptsOf.set(number, (attemptsOf.get(number) ?? 0) + 1));
      if (!met.length) {
        reached = new Set([...entered, ...(reached ?? [])]);
        if (!passed) return;
      } else if (!passed) {
        // What a failure leaves behind may fail the next attempt. Where it costs little, that is seen at once.
        if (!reached || timing.took < plan.quick) {
          const unchanged = yield [];
          if (!unchanged.passed) return;
          reached = unchanged.entered;
        }
        const suspects = among(on, reached);
        for (const number of suspects) {
          if ((suspects.length === 1 && `${met}` === `${number}`) || !(yield [number]).passed) noticed.push(number);
        }
      }
    }
    if (among(plan.hollow, reached).length && !noticed.some((number) => plan.hollow.includes(number))) yield plan.hollow;
    if ((noticed.length || plan.vouches) && (yield []).passed) {
      noticed.forEach((number) => append(`answered-${forms[number].question}`, ""));
    }
  }

  /** The attempts of one test, for a runner's hooks to begin and end. None if an earlier run has finished with it. */
  function examination(file, outer, name) {
    const test = JSON.stringify([file, outer, name]);
    if (finished.has(test)) return undefined;
    const timing = { took: null };
    const steps = examine(timing);
    let step;
    const begin = () => {
      step ??= steps.next();
      if (step.done) return;
      note({ begins: { test, on: step.value, took: timing.took } });
      const on = new Map(step.value.map((number) => [forms[number].mark, number]));
      now = { on, entered: new Set(), started: process.uptime() };
    };
    /** Gives whether the test is to run again. */
    const end = (outcome) => {
      // A hook before ours has failed.
      if (!now) begin();
      if (!now) return false;
      const { entered, started } = now;
      now = undefined;
      timing.took = Math.max(timing.took, process.uptime() - started);
      note({ ends: { test, outcome, entered: [...entered] } });
      step = steps.next({ passed: outcome === "Passed", entered });
      if (step.done) note({ finished: test });
      return !step.done;
    };
    return { begin, end };
  }

  /** Vitest runs a failed test again for as long as it has retries left. */
  function joinVitest(vitest, worker) {
    const examinations = new Map();
    const prepare = (suite, outer) => {
      for (const task of suite.tasks) {
        if (task.tasks) prepare(task, [...outer, task.name]);
        if (task.tasks || task.concurrent || task.fails || task.repeats) continue;
        examinations.set(task, examination(worker.filepath, outer, task.name));
        if (examinations.get(task)) task.retry = 3 * forms.length + 4;
        else task.mode = "skip";
      }
    };
    vitest.beforeAll(() => prepare(worker.current.file ?? worker.current, []));
    vitest.beforeEach(() => examinations.get(worker.current)?.begin());
    vitest.afterEach(() => {
      const task = worker.current;
      if (!examinations.has(task)) return;
      const outcome = { pass: "Passed", skip: "Skipped" }[task.result.state] ?? "Failed";
      const runsAgain = examinations.get(task).end(outcome);
      task.result.state = runsAgain ? "fail" : "pass";
      // Since 4.1 a failure with no error is not retried.
      task.result.errors = runsAgain ? [{ name: "Error", message: "lockgate runs it again" }] : [];
    });
  }

  /** Jest goes on through the list of a group's tests, so it also runs one that is put in on the way. */
  function joinJest(state) {
    const examinations = new Map();
    const prepare = (group, outer) => {
      for (const child of group.children) {
        if (child.children) prepare(child, [...outer, child.name]);
        if (child.children || child.concurrent || child.failing) continue;
        examinations.set(child, examination(expect.getState().testPath, outer, child.name));
        if (!examinations.get(child)) child.mode = "skip";
      }
    };
    beforeAll(() => prepare(state.rootDescribeBlock, []));
    beforeEach(() => examinations.get(state.currentlyRunningTest)?.begin());
    afterEach(() => {
      const test = state.currentlyRunningTest;
      if (!examinations.get(test)?.end(test.errors.splice(0).length ? "Failed" : "Passed")) return;
      const again = { ...test, errors: [], invocations: 0, status: null };
      examinations.set(again, examinations.get(test));
      test.parent.children.splice(test.parent.children.indexOf(test) + 1, 0, again);
      // Snapshots are numbered within a test's name.
      expect.getState().snapshotState.clear();
    });
  }

  let joined;

  /** Hooks can be added only while a file's tests are collected. Without them, every mark is outside a test. */
  function join() {
    const worker = globalThis.__vitest_worker__;
    const symbol = Object.getOwnPropertySymbols(globalThis).find((it) => it.description === "JEST_STATE_SYMBOL");
    const jest = symbol && globalThis[symbol];
    if (worker && globalThis.__vitest_index__ && joined !== worker.filepath) {
      joined = worker.filepath;
      joinVitest(globalThis.__vitest_index__, worker);
    } else if (jest && globalThis.afterEach && !jest.hasStarted && !joined) {
      joined = true;
      joinJest(jest);
    }
  }

  return {
    load(mark) {
      note({ loaded: mark });
      if (!now) join();
    },
    /** Gives the number of the form to run. */
    enter(mark) {
      if (now) return now.entered.add(mark) && now.on.get(mark);
      if (!outside.has(mark)) note({ outside: mark });
      outside.add(mark);
    },
  };
});
