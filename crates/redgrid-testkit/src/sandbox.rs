//! A temporary folder and a process group that cannot outlive this process.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// `read` returns when the pipe closes, which the kernel does however its owner dies. The watchdog is in the group
/// that it kills, so the folder goes first, twice in case a server was creating a file. The kernel hangs up on an
/// orphaned group with a frozen member, hence the trap.
const WATCHDOG: &str = r#"trap '' HUP INT TERM; read -r _; rm -rf "$1" || rm -rf "$1"; kill -s KILL 0"#;

#[derive(Debug)]
pub(crate) struct Sandbox {
    folder: TempDir,
    watchdog: Child,
}

impl Sandbox {
    pub(crate) fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("redgrid-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "redgrid-watchdog"])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { folder, watchdog })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// A command whose process ends with the sandbox at the latest.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.process_group(self.watchdog.id().cast_signed()).stdin(Stdio::null());
        command
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if let Some(mut pipe) = self.watchdog.stdin.take() {
            // A line, since a child that is being spawned may hold a copy of the pipe.
            let _ = pipe.write_all(b"\n");
        }
        let _ = self.watchdog.wait();
    }
}
