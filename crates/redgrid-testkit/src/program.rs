//! Finds the server program and the command-line client beside it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fmt, fs, io};

/// The product and release of the server program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    valkey: bool,
    number: (u32, u32, u32),
}

impl Version {
    /// Whether this is release `major.minor` or later. Valkey's numbers go on from Redis 7.2.
    pub fn at_least(self, major: u32, minor: u32) -> bool {
        self.number >= (major, minor, 0)
    }

    /// Whether the server is Valkey.
    pub fn is_valkey(self) -> bool {
        self.valkey
    }

    /// Reads a line such as `Redis server v=8.8.0 sha=46690297:0`.
    fn parse(banner: &str) -> Option<Self> {
        let mut parts = banner.split_once(" v=")?.1.split(['.', ' ', '-']).map(|part| part.parse().ok());
        let number = (parts.next()??, parts.next()??, parts.next()??);
        Some(Self { valkey: !banner.starts_with("Redis"), number })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor, patch) = self.number;
        write!(f, "{} {major}.{minor}.{patch}", if self.valkey { "Valkey" } else { "Redis" })
    }
}

pub(crate) struct Program {
    pub(crate) server: PathBuf,
    pub(crate) cli: PathBuf,
    pub(crate) version: Version,
}

impl Program {
    pub(crate) fn get() -> io::Result<&'static Self> {
        static FOUND: LazyLock<Result<Program, String>> = LazyLock::new(Program::find);
        FOUND.as_ref().map_err(|reason| io::Error::new(io::ErrorKind::NotFound, reason.as_str()))
    }

    fn find() -> Result<Self, String> {
        let server = find_server()?;
        let shown = server.display();
        let banner = Command::new(&server).arg("--version").output();
        let banner = banner.map_err(|error| format!("cannot run {shown}: {error}"))?;
        let version = Version::parse(&String::from_utf8_lossy(&banner.stdout))
            .ok_or_else(|| format!("{shown} is not a Redis or Valkey server: --version names no release"))?;
        if !version.at_least(6, 2) {
            return Err(format!("{shown} is {version}, and 6.2 or later is needed"));
        }
        let linked = fs::canonicalize(&server).ok();
        let folders = [&server].into_iter().chain(&linked).filter_map(|path| path.parent());
        let cli = first_file(folders, &["redis-cli", "valkey-cli"])
            .ok_or_else(|| format!("there is no redis-cli or valkey-cli beside {shown}"))?;
        Ok(Self { server, cli, version })
    }
}

fn find_server() -> Result<PathBuf, String> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path);
    if let Some(named) = env::var_os("REDGRID_SERVER").filter(|named| !named.is_empty()) {
        return first_file(on_path.chain(env::current_dir()), &[&named])
            .ok_or_else(|| format!("REDGRID_SERVER is {named:?}, but there is no such program"));
    }
    first_file(on_path.chain(installed()), &["redis-server", "valkey-server"]).ok_or_else(|| {
        "no redis-server or valkey-server is on PATH: install one, or set REDGRID_SERVER to its path".into()
    })
}

/// The `bin` folders of the servers that `./x` has installed, the newest Redis first.
fn installed() -> Vec<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|cache| !cache.is_empty()).map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let entries = cache.and_then(|cache| fs::read_dir(cache.join("redgrid/servers")).ok());
    let mut entries: Vec<_> = entries.into_iter().flatten().flatten().collect();
    entries
        .sort_by_key(|entry| (entry.file_name().to_string_lossy().starts_with("redis"), entry.file_name()));
    entries.iter().rev().map(|entry| entry.path().join("bin")).collect()
}

fn first_file(folders: impl Iterator<Item: AsRef<Path>>, names: &[impl AsRef<Path>]) -> Option<PathBuf> {
    folders
        .flat_map(|folder| names.iter().map(move |name| folder.as_ref().join(name)))
        .find(|path| path.is_file())
}
