//! Downloads, from a server of the test's own on the loopback interface.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bactolens_core::{Progress, Silent};
use bactolens_models::{Hub, ModelError};
use tempfile::TempDir;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
/// The test vector of FIPS 180 for "abc".
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const WHOLE: &str = "200 OK\r\ncontent-length: 3\r\n\r\nabc";

/// A hub that redirects to its store, as Hugging Face does, and an empty cache.
struct Mock {
    hub: Hub,
    requests: Arc<Mutex<Vec<String>>>,
    _cache: TempDir,
}

impl Mock {
    /// The hub lists the file under `commit`; the store's `answer` starts with its status.
    fn new(commit: &'static str, answer: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let redirect = format!(
                    "302 Found\r\nlocation: /store\r\nx-repo-commit: {commit}\r\netag: \"other\"\r\n\
                     x-linked-etag: \"{SHA256}\"\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
                );
                let answer = if request[0].contains("/store") { answer } else { &redirect };
                log.lock().unwrap().push(request[0].clone());
                stream.write_all(format!("HTTP/1.1 {answer}").as_bytes()).unwrap();
            }
        });
        let cache = tempfile::tempdir().unwrap();
        let hub = Hub { endpoint, cache: cache.path().to_owned(), offline: false };
        Self { hub, requests, _cache: cache }
    }

    fn fetch(&self) -> Result<PathBuf, ModelError> {
        self.hub.fetch("lab/net", "model.safetensors", &Silent)
    }

    fn path(&self, within: &str) -> PathBuf {
        self.hub.cache.join("models--lab--net").join(within)
    }

    fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

#[derive(Default)]
struct Bytes {
    total: AtomicU64,
    done: AtomicU64,
}

impl Progress for Bytes {
    fn start(&self, _: &str, steps: u64) {
        self.total.store(steps, Relaxed);
    }

    fn advance(&self, steps: u64) {
        self.done.fetch_add(steps, Relaxed);
    }
}

#[test]
fn a_download_lands_in_the_usual_layout_and_is_made_once() {
    let (mut mock, bytes) = (Mock::new(COMMIT, WHOLE), Bytes::default());
    let path = mock.hub.fetch("lab/net", "model.safetensors", &bytes).unwrap();
    assert_eq!(path, mock.path(&format!("snapshots/{COMMIT}/model.safetensors")));
    assert_eq!(fs::read(&path).unwrap(), b"abc");
    assert_eq!(fs::read_to_string(mock.path("refs/main")).unwrap(), COMMIT);
    assert_eq!([bytes.total.into_inner(), bytes.done.into_inner()], [3, 3]);
    assert_eq!(mock.requests()[0], "HEAD /lab/net/resolve/main/model.safetensors HTTP/1.1");

    for offline in [false, true] {
        mock.hub.offline = offline;
        assert_eq!(mock.fetch().unwrap(), path);
    }
    assert!(mock.requests().is_empty());
}

#[test]
fn offline_with_no_copy_is_an_error_and_asks_no_server() {
    let mut mock = Mock::new(COMMIT, WHOLE);
    mock.hub.offline = true;
    let error = mock.fetch().unwrap_err().to_string();
    assert!(error.contains("HF_HUB_OFFLINE") && error.contains("has no copy"), "{error}");
    assert!(mock.requests().is_empty());
}

#[test]
#[cfg(unix)]
fn a_damaged_copy_is_refused_offline_and_replaced_online() {
    let mut mock = Mock::new(COMMIT, WHOLE);
    mock.fetch().unwrap();
    fs::write(mock.path(&format!("blobs/{SHA256}")), "abd").unwrap();
    mock.hub.offline = true;
    assert!(mock.fetch().unwrap_err().to_string().contains("has a damaged copy"));
    mock.hub.offline = false;
    assert_eq!(fs::read(mock.fetch().unwrap()).unwrap(), b"abc");
}

#[test]
fn a_faulty_download_is_an_error_and_leaves_nothing() {
    for (commit, answer, words) in [
        (COMMIT, "200 OK\r\ncontent-length: 3\r\n\r\nabd", "its SHA-256 is a52d159f"),
        (COMMIT, "200 OK\r\ncontent-length: 3\r\n\r\nab", "broke off"),
        (COMMIT, "200 OK\r\ncontent-length: 9000000000\r\n\r\n", "expected at most"),
        (COMMIT, "403 Forbidden\r\ncontent-length: 0\r\n\r\n", "403"),
        ("../not-a-commit", WHOLE, "lacks the file's commit"),
    ] {
        let mock = Mock::new(commit, answer);
        let error = mock.fetch().unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("lab/net/resolve/main"), "{error}");
        assert_eq!(fs::read_dir(mock.path("blobs")).into_iter().flatten().count(), 0);
        assert!(!mock.path("refs").exists());
    }
}

#[test]
fn downloads_at_the_same_time_all_succeed() {
    let mock = Mock::new(COMMIT, WHOLE);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(fs::read(mock.fetch().unwrap()).unwrap(), b"abc"));
        }
    });
}
