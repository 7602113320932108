//! The environment is read, and the model kept, once in a process. So each case runs this binary
//! again, as [`child`], against a mirror on loopback.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use mnemolog_inference::{Embedder, LocalEmbedder};
use tempfile::TempDir;

use crate::server::{Reply, Server};
use crate::{SNAPSHOT, minilm_folder};

#[test]
#[ignore = "run by the other tests here"]
fn child() {
    let Ok(task) = std::env::var("MNEMOLOG_TEST_CHILD") else { return };
    let progress = Arc::new(Mutex::new((0, 0)));
    let last = Arc::clone(&progress);
    let embedder = LocalEmbedder::minilm()
        .on_progress(move |done, total| *last.lock().unwrap() = (done, total));
    let is_ready = || match task.as_str() {
        "approximate" => embedder.is_ready_to_approximate(),
        _ => embedder.is_ready(),
    };
    println!("ready before: {}", is_ready());
    assert_eq!(embedder.approximate(&[]), Some(Ok(Vec::new())));
    for _ in 0..2 {
        let vector = match task.as_str() {
            "approximate" => embedder.approximate_query("bees").unwrap(),
            _ => embedder.embed_query("bees"),
        };
        match vector {
            Ok(vector) => println!("width: {}", vector.len()),
            Err(error) => println!("error: {error}"),
        }
    }
    println!("transformer ready: {}", embedder.is_ready());
    println!("ready after: {}, progress: {:?}", is_ready(), progress.lock().unwrap());
    if task == "fork" {
        #[cfg(unix)]
        embed_in_a_fork(&embedder);
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn embed_in_a_fork(embedder: &LocalEmbedder) {
    let expected = embedder.embed_query("bees").unwrap();
    let works = |embedder: &LocalEmbedder| {
        let vectors = [embedder.embed(&["bees"]), embedder.embed(&["bees", "a long kayak"])];
        vectors.into_iter().all(|vectors| crate::dot(&vectors.unwrap()[0], &expected) > 0.9999)
    };
    let mut status = -1;
    // SAFETY: the other threads are idle, and the child leaves by `_exit`. The alarm ends a hang.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            let loaded_here = LocalEmbedder::from_folder(minilm_folder());
            libc::_exit(i32::from(!(works(embedder) && loaded_here.is_ok_and(|new| works(&new)))));
        }
        libc::waitpid(child, &mut status, 0);
    }
    println!("fork: {status}");
}

fn command(task: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["download::child", "--exact", "--ignored", "--nocapture"]);
    command.env("MNEMOLOG_TEST_CHILD", task).stdout(Stdio::piped());
    command
}

fn start(home: &Path, mirror: &Server, offline: bool) -> Child {
    start_task("embed", home, mirror, offline)
}

fn start_task(task: &str, home: &Path, mirror: &Server, offline: bool) -> Child {
    let mut command = command(task);
    command.env_remove("HF_HUB_CACHE").env("HF_HOME", home).env("HF_ENDPOINT", &mirror.url);
    command.env("HF_HUB_OFFLINE", if offline { "1" } else { "0" }).spawn().unwrap()
}

fn output(child: Child) -> String {
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

type Serve = fn(Vec<u8>) -> Reply;

/// Serves the real files through `reply`, behind a redirect as the hub does.
fn mirror(reply: Serve) -> Server {
    let folder = minilm_folder();
    let prefix = "/Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9/";
    Server::start(move |_, request| match request.path.strip_prefix(prefix) {
        Some("tokenizer.json") => reply(fs::read(folder.join("tokenizer.json")).unwrap()),
        Some("onnx/model.onnx") => Reply::Send(302, "location: /cdn\r\n", Vec::new()),
        None if request.path == "/cdn" => reply(fs::read(folder.join("onnx/model.onnx")).unwrap()),
        _ => Reply::Send(404, "", Vec::new()),
    })
}

fn faithful(bytes: Vec<u8>) -> Reply {
    Reply::Send(200, "", bytes)
}

#[test]
fn processes_share_one_download_and_repair_it_if_it_is_damaged() {
    let (home, mirror) = (TempDir::new().unwrap(), mirror(faithful));

    let outputs = [(); 2].map(|()| start(home.path(), &mirror, false)).map(output);

    assert!(outputs.iter().all(|out| out.contains("width: 384")), "{outputs:?}");
    assert!(outputs.concat().contains("ready after: true, progress: (91099267, 91099267)"));
    assert_eq!(mirror.requests().len(), 3, "two files and one redirect");

    let graph = home.path().join("hub").join(SNAPSHOT).join("onnx/model.onnx");
    let mut bytes = fs::read(&graph).unwrap();
    bytes[50_000_000] ^= 1;
    fs::write(&graph, bytes).unwrap();

    let out = output(start(home.path(), &mirror, false));

    assert!(out.contains("ready before: true") && out.contains("width: 384"), "{out}");
    assert_eq!(mirror.requests().len(), 5, "only the damaged file is fetched");
}

#[test]
fn the_table_downloads_only_the_vocabulary_and_repairs_it_if_it_is_damaged() {
    let (home, mirror) = (TempDir::new().unwrap(), mirror(faithful));
    let run = |offline| output(start_task("approximate", home.path(), &mirror, offline));

    assert!(run(true).contains("HF_HUB_OFFLINE forbids a download"));
    let out = run(false);

    assert!(out.contains("ready before: false") && out.contains("width: 384"), "{out}");
    assert!(out.contains("ready after: true, progress: (711661, 711661)"), "{out}");
    assert!(out.contains("transformer ready: false"), "{out}");
    let out = run(true);
    assert!(out.contains("ready before: true") && out.contains("width: 384"), "{out}");
    assert_eq!(mirror.requests().len(), 1);

    let tokenizer = home.path().join("hub").join(SNAPSHOT).join("tokenizer.json");
    let mut bytes = fs::read(&tokenizer).unwrap();
    bytes[500_000] ^= 1;
    fs::write(&tokenizer, bytes).unwrap();

    assert!(run(false).contains("width: 384"));
    assert_eq!(mirror.requests().len(), 2);
}

#[test]
fn a_failed_download_keeps_nothing_and_is_not_tried_again_at_once() {
    let altered = |mut bytes: Vec<u8>| {
        bytes[1000] ^= 1;
        faithful(bytes)
    };
    let faults: [(Serve, &str); 3] = [
        (altered, "has the wrong checksum"),
        (Reply::CutShort, "broke off tokenizer.json"),
        (|_| Reply::Send(403, "", Vec::new()), "403 Forbidden"),
    ];
    for (fault, expected) in faults {
        let (home, mirror) = (TempDir::new().unwrap(), mirror(fault));

        let out = output(start(home.path(), &mirror, false));

        assert_eq!(out.matches(expected).count(), 2, "{out}");
        assert!(out.contains("ready before: false") && out.contains("ready after: false"));
        assert_eq!(mirror.requests().len(), 1);
        let blobs = home.path().join("hub/models--Xenova--all-MiniLM-L6-v2/blobs");
        assert_eq!(fs::read_dir(blobs).unwrap().count(), 0);
    }
}

#[test]
fn offline_mode_makes_no_request() {
    let (home, mirror) = (TempDir::new().unwrap(), mirror(faithful));

    let out = output(start(home.path(), &mirror, true));

    assert!(out.contains("HF_HUB_OFFLINE forbids a download"), "{out}");
    assert!(mirror.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn a_child_of_fork_can_embed_and_load_models() {
    minilm_folder();
    let out = output(command("fork").spawn().unwrap());
    assert!(out.contains("fork: 0\n"), "{out}");
}
