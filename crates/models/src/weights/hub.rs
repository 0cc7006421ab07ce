//! Downloads from Hugging Face into the cache that its Python library uses too.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bactolens_core::Progress;
use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::ModelError;

/// How long a server may take to connect, and then to begin its answer.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long a whole file may take, so that a connection that has stalled ends.
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(3600);
/// The size past which a file is no network's weights.
const MAX_BYTES: u64 = 4 << 30;
const OR_A_FILE: &str = "or download the file yourself and give its path as the weights";

/// A Hugging Face server and the local cache of its files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hub {
    /// The server's address.
    pub endpoint: String,
    /// The folder that holds `models--owner--name/{blobs,refs,snapshots}`.
    pub cache: PathBuf,
    /// Whether only the cache may be used.
    pub offline: bool,
}

/// What the server says of a file on the main branch.
struct Listing {
    commit: String,
    sha256: String,
}

impl Hub {
    /// As set by `HF_ENDPOINT`, `HF_HUB_OFFLINE`, and the first of `HF_HUB_CACHE`, `HF_HOME`,
    /// `XDG_CACHE_HOME` and the home folder.
    pub fn from_environment() -> Self {
        Self::from_variables(|name| std::env::var_os(name).filter(|value| !value.is_empty()))
    }

    fn from_variables(variable: impl Fn(&str) -> Option<OsString>) -> Self {
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        let home = std::env::home_dir().unwrap_or_default();
        let folder = |name| {
            let path = PathBuf::from(variable(name)?);
            Some(path.strip_prefix("~").map_or_else(|_| path.clone(), |rest| home.join(rest)))
        };
        let caches = folder("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache"));
        let root = folder("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let offline = text("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        Self {
            endpoint: text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned()),
            cache: folder("HF_HUB_CACHE").unwrap_or_else(|| root.join("hub")),
            offline: matches!(&*offline, "1" | "on" | "yes" | "true"),
        }
    }

    /// The path of a repository's large `file`, which is downloaded unless the cache has a sound
    /// copy. With such a copy the server is not asked, so the weights never change under a project.
    pub fn fetch(
        &self,
        repository: &str,
        file: &str,
        progress: &dyn Progress,
    ) -> Result<PathBuf, ModelError> {
        let url =
            format!("{}/{repository}/resolve/main/{file}", self.endpoint.trim_end_matches('/'));
        let folder = self.cache.join(format!("models--{}", repository.replace('/', "--")));
        let cached = cached(&folder, file);
        if let Some(path) = cached.as_ref().filter(|path| is_sound(path)) {
            return Ok(path.clone());
        }
        let failed = |problem| ModelError::Download { url: url.clone(), problem };
        if self.offline {
            let copy = if cached.is_some() { "a damaged" } else { "no" };
            let cache = self.cache.display();
            return Err(failed(format!(
                "HF_HUB_OFFLINE is set and {cache} has {copy} copy; unset it, {OR_A_FILE}"
            )));
        }
        let retry = |problem| failed(format!("{problem}; try again, {OR_A_FILE}"));
        let agent = agent();
        let listing = list(&agent, &url).map_err(retry)?;
        let blobs = folder.join("blobs");
        // Opened as any other file is: tempfile's own files are for their owner alone.
        let mut draft = fs::create_dir_all(&blobs)
            .and_then(|()| tempfile::Builder::new().make_in(&blobs, |name| File::create_new(name)))
            .map_err(|cause| ModelError::Write { path: blobs.clone(), cause })?;
        let task = format!("Downloading {repository}");
        let sha256 = download(&agent, &url, &mut draft, &task, progress).map_err(retry)?;
        if sha256 != listing.sha256 {
            return Err(retry(format!("its SHA-256 is {sha256}, not {}", listing.sha256)));
        }
        let stored = draft.persist(blobs.join(sha256)).map_err(io::Error::from);
        let linked = stored.and_then(|_| link(&folder, file, &listing));
        linked.map_err(|cause| ModelError::Write { path: folder, cause })
    }
}

fn agent() -> Agent {
    Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .user_agent(concat!("bactolens/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .timeout_connect(Some(PATIENCE))
        .timeout_recv_response(Some(PATIENCE))
        .timeout_recv_body(Some(LONGEST_DOWNLOAD))
        .build()
        .into()
}

/// The checksum is on the hub's own answer, and not on that of the store that it redirects to.
fn list(agent: &Agent, url: &str) -> Result<Listing, String> {
    let request = agent.head(url).config().max_redirects(0).build();
    let response = request.call().map_err(|error| error.to_string())?;
    let header = |name| response.headers().get(name)?.to_str().ok();
    // Both become file names, so they must be nothing but digits.
    let commit = header("x-repo-commit").filter(|commit| is_hex(commit, 40));
    let tag = header("x-linked-etag").or_else(|| header("etag"));
    let sha256 = tag.map(|tag| tag.trim_start_matches("W/").trim_matches('"'));
    match (commit, sha256.filter(|sha256| is_hex(sha256, 64))) {
        (Some(commit), Some(sha256)) => {
            Ok(Listing { commit: commit.into(), sha256: sha256.into() })
        }
        _ => Err("the server's answer lacks the file's commit or SHA-256".to_owned()),
    }
}

/// Writes the file to `draft` and gives its SHA-256.
fn download(
    agent: &Agent,
    url: &str,
    draft: &mut impl Write,
    task: &str,
    progress: &dyn Progress,
) -> Result<String, String> {
    let response = agent.get(url).call().map_err(|error| error.to_string())?;
    let length = response.body().content_length().unwrap_or(0);
    if length > MAX_BYTES {
        return Err(format!("it has {length} bytes; expected at most {MAX_BYTES}"));
    }
    progress.start(task, length);
    let body = response.into_body().into_with_config().limit(MAX_BYTES).reader();
    let keep = |chunk: &[u8]| {
        progress.advance(chunk.len() as u64);
        draft.write_all(chunk)
    };
    sha256(body, keep).map_err(|error| format!("the download broke off ({error})"))
}

/// Hashes all of `reader`, showing each chunk to `see`.
fn sha256(
    mut reader: impl Read,
    mut see: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<String> {
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 18]);
    loop {
        let length = reader.read(&mut buffer)?;
        if length == 0 {
            return Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect());
        }
        hash.update(&buffer[..length]);
        see(&buffer[..length])?;
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The cache's copy of `file` on the main branch.
fn cached(folder: &Path, file: &str) -> Option<PathBuf> {
    let commit = fs::read_to_string(folder.join("refs/main")).ok()?;
    Some(folder.join("snapshots").join(commit.trim()).join(file)).filter(|path| path.is_file())
}

/// Whether a cached file has the SHA-256 that its blob is named by. A cache without symbolic links
/// keeps no checksum, so there the check at download has to do.
fn is_sound(path: &Path) -> bool {
    let Ok(blob) = fs::read_link(path) else { return true };
    let found = File::open(path).and_then(|file| sha256(file, |_| Ok(())));
    found.is_ok_and(|found| blob.ends_with(found))
}

/// Enters a blob in the main branch's snapshot, and gives its path there.
fn link(folder: &Path, file: &str, listing: &Listing) -> io::Result<PathBuf> {
    let snapshot = folder.join("snapshots").join(&listing.commit);
    fs::create_dir_all(&snapshot)?;
    // Each is made aside and renamed, since another process may be reading or writing it.
    let link = |name: &Path| {
        #[cfg(unix)]
        if std::os::unix::fs::symlink(format!("../../blobs/{}", listing.sha256), name).is_ok() {
            return Ok(());
        }
        fs::rename(folder.join("blobs").join(&listing.sha256), name)
    };
    tempfile::Builder::new().make_in(&snapshot, link)?.persist(snapshot.join(file))?;
    let refs = folder.join("refs");
    fs::create_dir_all(&refs)?;
    let write = |name: &Path| fs::write(name, &listing.commit);
    tempfile::Builder::new().make_in(&refs, write)?.persist(refs.join("main"))?;
    Ok(snapshot.join(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hub(variables: &[(&str, &str)]) -> Hub {
        let value = |name: &str| variables.iter().find(|(known, _)| *known == name);
        Hub::from_variables(|name| value(name).map(|(_, value)| value.into()))
    }

    #[test]
    fn the_most_specific_variable_places_the_cache() {
        let variables = [("HF_HUB_CACHE", "/a"), ("HF_HOME", "/b"), ("XDG_CACHE_HOME", "/c")];
        let home = std::env::home_dir().unwrap_or_default();
        assert_eq!(hub(&variables).cache, Path::new("/a"));
        assert_eq!(hub(&variables[1..]).cache, Path::new("/b/hub"));
        assert_eq!(hub(&variables[2..]).cache, Path::new("/c/huggingface/hub"));
        assert_eq!(hub(&[]).cache, home.join(".cache/huggingface/hub"));
        assert_eq!(hub(&[("HF_HOME", "~/d")]).cache, home.join("d/hub"));
    }

    #[test]
    fn offline_and_the_endpoint_are_read_as_python_reads_them() {
        for (value, offline) in [("1", true), ("TRUE", true), ("yes", true), ("0", false)] {
            assert_eq!(hub(&[("HF_HUB_OFFLINE", value)]).offline, offline, "{value}");
        }
        assert!(!hub(&[]).offline);
        assert_eq!(hub(&[]).endpoint, "https://huggingface.co");
        assert_eq!(
            hub(&[("HF_ENDPOINT", "https://mirror.example")]).endpoint,
            "https://mirror.example"
        );
    }
}
