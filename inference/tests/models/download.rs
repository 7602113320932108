//! The environment is read, and the model kept, once in a process. So each case runs this binary
//! again, as [`child`], against a mirror on loopback.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use mnemolog_inference::{Embedder, LocalEmbedder};
use tempfile::TempDir;

use crate::server::{Reply, Request, Server};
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
        #[cfg(target_os = "linux")]
        embed_in_a_fork(&embedder);
    }
}

#[cfg(target_os = "linux")]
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
    let mut command = downloading(task, home, &mirror.url);
    command.env("HF_HUB_OFFLINE", if offline { "1" } else { "0" }).spawn().unwrap()
}

fn downloading(task: &str, home: &Path, url: &str) -> Command {
    let mut command = command(task);
    for name in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command.env_remove("HF_TOKEN").env_remove("HF_HUB_OFFLINE").env_remove("HF_HUB_CACHE");
    command.env("HF_HOME", home).env("HF_ENDPOINT", url);
    command
}

/// Fetches only the vocabulary, which is small, with these variables set.
fn fetch(home: &TempDir, url: &str, variables: &[(&str, &str)]) -> String {
    let mut command = downloading("approximate", home.path(), url);
    output(command.envs(variables.iter().copied()).spawn().unwrap())
}

fn vocabulary() -> Vec<u8> {
    fs::read(minilm_folder().join("tokenizer.json")).unwrap()
}

/// The byte from which a request asks for the rest.
fn range_start(request: &Request) -> Option<usize> {
    let range = request.headers.lines().find_map(|line| line.strip_prefix("range: bytes="));
    range.map(|range| range.trim_end_matches('-').parse().unwrap())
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
fn a_failed_download_is_not_used_and_is_not_tried_again_at_once() {
    let altered = |mut bytes: Vec<u8>| {
        bytes[1000] ^= 1;
        faithful(bytes)
    };
    let faults: [(Serve, &str, usize); 3] = [
        (altered, "has the wrong checksum", 1),
        (Reply::CutShort, "broke off tokenizer.json", 2),
        (|_| Reply::Send(403, "", Vec::new()), "403 Forbidden", 1),
    ];
    for (fault, expected, requests) in faults {
        let (home, mirror) = (TempDir::new().unwrap(), mirror(fault));

        let out = output(start(home.path(), &mirror, false));

        assert_eq!(out.matches(expected).count(), 2, "{out}");
        assert!(out.contains("ready before: false") && out.contains("ready after: false"));
        assert_eq!(mirror.requests().len(), requests);
        let blobs = home.path().join("hub/models--Xenova--all-MiniLM-L6-v2/blobs");
        let mut files = fs::read_dir(blobs).unwrap().map(|file| file.unwrap().path());
        assert!(files.all(|path| path.extension().is_some_and(|it| it == "incomplete")));
    }
}

#[test]
fn a_download_goes_on_from_where_it_broke_off() {
    let (home, file) = (TempDir::new().unwrap(), vocabulary());
    let mirror = Server::start(move |earlier, request| match (earlier, range_start(request)) {
        (1, _) => Reply::Send(404, "", Vec::new()),
        (_, Some(from)) => Reply::Rest(file[from..].to_vec(), 200_000),
        (_, None) => Reply::CutShort(file.clone()),
    });

    assert!(fetch(&home, &mirror.url, &[]).contains("404 Not Found"));
    assert!(fetch(&home, &mirror.url, &[]).contains("width: 384"));

    let starts: Vec<_> = mirror.requests().iter().map(range_start).collect();
    assert_eq!(starts, [None, Some(355_830), Some(355_830), Some(555_830)]);
}

#[test]
fn a_damaged_start_of_a_download_is_fetched_again() {
    let (home, file) = (TempDir::new().unwrap(), vocabulary());
    let mirror = Server::start(move |earlier, request| match (earlier, range_start(request)) {
        (0, _) => Reply::CutShort(vec![b'x'; 2000]),
        (1, _) => Reply::Send(404, "", Vec::new()),
        (_, Some(from)) => Reply::Rest(file[from..].to_vec(), usize::MAX),
        (_, None) => faithful(file.clone()),
    });

    fetch(&home, &mirror.url, &[]);

    assert!(fetch(&home, &mirror.url, &[]).contains("width: 384"));
    assert_eq!(mirror.requests().len(), 4);
}

#[test]
fn a_busy_hub_is_asked_again_unless_the_wait_is_long() {
    let limited = |header| Reply::Send(429, header, Vec::new());
    let mirror = Server::scripted([
        limited("ratelimit: \"resolvers\";r=0;t=240\r\n"),
        limited("ratelimit: \"resolvers\";r=0;t=0\r\n"),
        Reply::Send(503, "ratelimit: \"resolvers\";r=2999;t=240\r\n", Vec::new()),
        faithful(vocabulary()),
    ]);
    let home = TempDir::new().unwrap();

    assert!(fetch(&home, &mirror.url, &[]).contains("set HF_TOKEN"));
    assert_eq!(mirror.requests().len(), 1);
    assert!(fetch(&home, &mirror.url, &[]).contains("width: 384"));
}

#[test]
fn the_token_goes_to_the_hub_alone_and_one_that_is_refused_is_dropped() {
    let cdn = Server::scripted([faithful(vocabulary())]);
    let elsewhere = format!("location: {}/file\r\n", cdn.url.replace("127.0.0.1", "localhost"));
    let elsewhere: &str = elsewhere.leak();
    let hub = Server::start(move |_, request| match request.headers.contains("hf_expired") {
        true => Reply::Send(401, "", Vec::new()),
        false => Reply::Send(302, elsewhere, Vec::new()),
    });

    for token in ["hf_good", "hf_expired"] {
        let out = fetch(&TempDir::new().unwrap(), &hub.url, &[("HF_TOKEN", token)]);
        assert!(out.contains("width: 384"), "{out}");
    }

    assert!(hub.requests()[0].headers.contains("authorization: bearer hf_good"));
    assert!(cdn.requests().iter().all(|request| !request.headers.contains("authorization")));
}

#[test]
fn a_proxy_is_chosen_by_the_scheme_and_never_for_this_machine() {
    let [plain, secure] = [(); 2].map(|()| Server::scripted([Reply::Send(502, "", Vec::new())]));
    let proxies = [("HTTP_PROXY", plain.url.as_str()), ("HTTPS_PROXY", secure.url.as_str())];
    let run = |url: &str| fetch(&TempDir::new().unwrap(), url, &proxies);
    let counts = || [&plain, &secure].map(|proxy| proxy.requests().len());
    let mirror = mirror(faithful);

    assert!(run(&mirror.url.replace("127.0.0.1", "localhost")).contains("width: 384"));
    assert_eq!(counts(), [0, 0]);
    // Only the proxy is given this name, and it refuses.
    assert!(run("http://hub.invalid").contains("hub.invalid (through the proxy)"));
    assert_eq!(counts(), [1, 0]);
    run("https://hub.invalid");
    assert_eq!(counts(), [1, 1]);
}

#[test]
fn offline_mode_makes_no_request() {
    let (home, mirror) = (TempDir::new().unwrap(), mirror(faithful));

    let out = output(start(home.path(), &mirror, true));

    assert!(out.contains("HF_HUB_OFFLINE forbids a download"), "{out}");
    assert!(mirror.requests().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_of_fork_can_embed_and_load_models() {
    minilm_folder();
    let out = output(command("fork").spawn().unwrap());
    assert!(out.contains("fork: 0\n"), "{out}");
}
