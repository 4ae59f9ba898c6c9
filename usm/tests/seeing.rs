//! The timeline and the graph, read by other programs' parsers.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;
use usm::Result;
use usm::blas::gemm;
use usm::prelude::*;
use usm_simulated::{Mode, Simulated};

/// What would end a string, or be read as markup, in either format.
const LABEL: &str = "a \"b\" \\N \\ <i>&lt;</i> {é|}];\n\u{1}";

#[kernel]
fn increment(y: &mut u32) {
    *y += 1;
}

/// Runs one test of this program in a process of its own, since the variable is read once.
fn traced(test: &str, trace: &std::path::Path) -> std::process::Output {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", test]).env("USM_TRACE", trace).output().unwrap()
}

#[test]
fn a_program_with_a_migration_and_a_pending_block() -> Result<()> {
    let discrete = usm::__private::device_on(Simulated::builder(Mode::Discrete).build());
    for device in Device::all().into_iter().chain([discrete]) {
        let (q, gate) = (Queue::new(&device)?, Gate::new());
        let (mut a, mut b) =
            (SharedArray::from_slice(&q, &[1; 300])?, DeviceArray::zeroed(&q, 256)?);
        q.command().label(LABEL).launch(300, increment(&mut a))?;
        q.host_task(&mut a, |a| a[0] = 9)?;
        q.command().after(&gate.event()).label("holder").launch(256, increment(&mut b))?;
        drop(b);
        gate.open();
        assert_eq!(a.to_vec()?[..2], [9, 2]);
        q.wait()?;
    }
    Ok(())
}

#[kernel]
fn mirror(item: Item, from: &[u32], to: &mut u32) {
    *to = from[from.len() - 1 - item.id()[0]];
}

#[test]
fn a_program_that_fuses() -> Result<()> {
    let q = usm::__private::fusing_eagerly(Queue::builder(&Device::select("host")?)).build()?;
    let (mut a, mut b) = (DeviceArray::zeroed(&q, 300)?, DeviceArray::zeroed(&q, 300)?);
    for _ in 0..5 {
        q.fill(&mut a, 1)?;
        q.command().label(LABEL).launch(300, increment(&mut a))?;
        q.launch(300, mirror(&a, &mut b))?;
        assert_eq!(b.to_vec()?, [2; 300]);
    }
    q.group(|g| g.fill(&mut a, 1).and(g.launch(300, increment(&mut a))))?.wait()
}

#[test]
fn the_trace_and_the_dump_say_what_fused_and_why_a_chain_broke() {
    let folder = tempfile::tempdir().unwrap();
    let (trace, dump) = (folder.path().join("trace.json"), folder.path().join("dump"));
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "a_program_that_fuses"]).env("USM_TRACE", &trace).env("USM_DUMP", &dump);
    assert!(child.output().unwrap().status.success());

    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(trace).unwrap()).unwrap();
    let fused =
        |name: &str| &events.iter().find(|event| event["name"] == name).unwrap()["args"]["fused"];
    assert_eq!(*fused("fill+increment"), serde_json::json!([["fill", LABEL]]));
    assert_eq!(*fused("group"), serde_json::json!([["fill", "increment"]]));

    let files = std::fs::read_dir(dump).unwrap().map(|entry| entry.unwrap().path());
    let notes = files.filter(|file| file.extension().is_some_and(|own| own == "fusion"));
    let notes = String::from_iter(notes.map(|file| std::fs::read_to_string(file).unwrap()));
    let note = "Fused: `fill`, `increment`.\n`mirror` does not join: one writes an array that another uses";
    assert!(notes.contains(note), "{notes}");
}

#[test]
fn a_program_that_multiplies_matrices() -> Result<()> {
    let q = Queue::new(&Device::select("host")?)?;
    let (a, mut c) = (DeviceArray::from_slice(&q, &[3.0f32])?, DeviceArray::<f32>::zeroed(&q, 1)?);
    let a = a.grid([1, 1]);
    gemm(&q, 1.0, &a, &a, 0.0, &mut c.grid_mut([1, 1]))?;
    q.group(|g| gemm(g, 1.0, &a, &a, 1.0, &mut c.grid_mut([1, 1])))?;
    assert_eq!(c.to_vec()?, [18.0]);
    Ok(())
}

#[test]
fn the_trace_says_which_library_ran_and_a_variable_turns_them_off() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace.json");
    let run = |libraries: &str| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "a_program_that_multiplies_matrices"]).env("USM_TRACE", &trace);
        child.env("USM_LIBRARIES", libraries).output().unwrap()
    };
    let by_library = "gemm (matrixmultiply)";
    for (libraries, name, calls) in
        [("on", by_library, serde_json::json!([by_library])), ("off", "gemm", Value::Null)]
    {
        assert!(run(libraries).status.success());
        let events: Vec<Value> = serde_json::from_slice(&std::fs::read(&trace).unwrap()).unwrap();
        for name in [name, "group"] {
            let event = events.iter().find(|event| event["name"] == name).unwrap();
            assert_eq!(event["args"]["library calls"], calls);
        }
    }
    assert!(String::from_utf8_lossy(&run("no").stdout).contains("USM_LIBRARIES is `no`"));
}

#[test]
fn the_trace_has_commands_by_stream_and_migrations_and_time_pending() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    assert!(traced("a_program_with_a_migration_and_a_pending_block", &path).status.success());
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let named = |name: &str| Vec::from_iter(events.iter().filter(|event| event["name"] == name));
    let track = |event: &Value| {
        let mut tracks = named("thread_name").into_iter();
        let own = tracks.find(|track| track["pid"] == event["pid"] && track["tid"] == event["tid"]);
        own.unwrap()["args"]["name"].as_str().unwrap()
    };
    let time = |event: &Value, key| event[key].as_f64().unwrap();

    let (kernels, tasks, pending) = (named(LABEL), named("host task"), named("pending block"));
    assert_eq!(kernels.len(), Device::all().len() + 1);
    for ((kernel, task), holder) in kernels.iter().zip(tasks).zip(named("holder")) {
        assert_eq!(kernel["args"]["operation"], "increment");
        assert!(track(kernel).starts_with("compute stream") && track(task) == "usm-host-task");
        assert!(time(kernel, "ts") < time(task, "ts"));
        let is_held = |block: &&&Value| {
            block["pid"] == holder["pid"] && block["args"]["held by"] == "`holder`"
        };
        let begin = pending.iter().find(is_held).unwrap();
        let end =
            pending.iter().find(|block| block["id"] == begin["id"] && block["ph"] == "e").unwrap();
        assert_eq!(begin["args"]["bytes"], 1024);
        assert!(time(begin, "ts") < time(holder, "ts") && time(holder, "ts") < time(end, "ts"));
    }
    for direction in ["migration to the device", "migration to the host"] {
        let migration = named(direction).pop().unwrap();
        assert!(track(migration).starts_with("copy stream") && migration["args"]["bytes"] == 1200);
    }
}

#[test]
fn a_trace_that_cannot_be_written_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let output = traced(
        "a_program_with_a_migration_and_a_pending_block",
        &folder.path().join("no/trace.json"),
    );
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(!output.status.success() && text.contains("USM_TRACE: cannot write"), "{text}");
}

#[test]
fn graphviz_shows_the_edges_and_draws_a_label_as_text() -> Result<()> {
    let (q, gate) = (Queue::new(&Device::select("host")?)?, Gate::new());
    let (mut a, mut b) = (HostArray::zeroed(&q, 1)?, HostArray::zeroed(&q, 1)?);
    q.command().after(&gate.event()).label(LABEL).launch(1, increment(&mut a))?;
    q.copy(&a, &mut b)?;
    q.fill(&mut a, 0)?;
    let graph = q.graphviz();
    let edges = Vec::from_iter(graph.lines().map(str::trim).filter(|line| line.contains("->")));
    assert_eq!(
        edges,
        ["n0 -> n1;", "n1 -> n2;", "n1 -> n3 [style=dashed];", "n2 -> n3 [style=dashed];"]
    );
    gate.open();
    q.wait()?;
    assert!(!q.graphviz().contains("label"));

    let Ok(mut dot) =
        Command::new("dot").arg("-Tjson").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
    else {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "Graphviz is not installed");
        return writeln!(std::io::stderr(), "skipped drawing the graph: Graphviz is not installed")
            .or(Ok(()));
    };
    dot.stdin.take().unwrap().write_all(graph.as_bytes()).unwrap();
    let drawn: Value = serde_json::from_slice(&dot.wait_with_output().unwrap().stdout).unwrap();
    let first_lines = drawn["objects"].as_array().unwrap().iter().map(|node| {
        node["_ldraw_"].as_array().unwrap().iter().find_map(|step| step["text"].as_str()).unwrap()
    });
    assert_eq!(
        Vec::from_iter(first_lines),
        ["gate", LABEL.lines().next().unwrap(), "copy", "fill"]
    );
    Ok(())
}
