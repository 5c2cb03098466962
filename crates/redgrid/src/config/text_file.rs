//! Finds and reads the files that a config names.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// The file as text: UTF-8, or UTF-16 after a byte order mark. Other bytes become U+FFFD.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The path that a Spring resource location means. `classpath:` is `folder`; another relative path is tried
/// there and then in the working directory.
pub(super) fn locate(location: &str, folder: &Path) -> PathBuf {
    if let Some(name) = location.strip_prefix("classpath:").or_else(|| location.strip_prefix("classpath*:")) {
        return folder.join(name.trim_start_matches('/'));
    }
    let path =
        location.strip_prefix("file://").or_else(|| location.strip_prefix("file:")).unwrap_or(location);
    Some(folder.join(path)).filter(|beside| beside.exists()).unwrap_or_else(|| path.into())
}
