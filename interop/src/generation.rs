//! The two classpaths, and the Maven build that makes each.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

/// A set of Java libraries: one profile of `pom.xml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// Redisson 4.8.0 and Spring Data Redis 4.2.0, with Jackson 2 and 3.
    Current,
    /// Redisson 3.52.0 and Spring Data Redis 3.5.13, with Jackson 2.
    Previous,
}

impl Generation {
    /// Both, newest first.
    pub const ALL: [Self; 2] = [Self::Current, Self::Previous];

    fn profile(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Previous => "previous",
        }
    }

    /// The classpath, after a build if the sources have changed since the last one.
    pub(crate) fn classpath(self) -> &'static str {
        static BUILT: [OnceLock<io::Result<String>>; 2] = [const { OnceLock::new() }; 2];
        match BUILT[self as usize].get_or_init(|| self.build()) {
            Ok(classpath) => classpath,
            Err(error) => panic!("cannot build the Java side (`./x test` installs Java and Maven): {error}"),
        }
    }

    fn build(self) -> io::Result<String> {
        let project = Path::new(env!("CARGO_MANIFEST_DIR"));
        let output = project.join("target").join(self.profile());
        fs::create_dir_all(&output)?;
        // One Maven at a time, across processes too: they share a download folder.
        let turn = File::create(project.join("target/build.lock"))?;
        turn.lock()?;

        let mut sources = DefaultHasher::new();
        hash_files(&project.join("pom.xml"), &mut sources)?;
        hash_files(&project.join("src/main"), &mut sources)?;
        let sources = sources.finish().to_string();
        let stamp = output.join("built-from");
        if !fs::read_to_string(&stamp).is_ok_and(|built| built == sources) {
            fs::write(&stamp, "")?;
            self.compile(project)?;
            fs::write(&stamp, sources)?;
        }
        let libraries = fs::read_to_string(output.join("classpath.txt"))?;
        Ok(format!("{}:{libraries}", output.join("classes").display()))
    }

    fn compile(self, project: &Path) -> io::Result<()> {
        let maven = Command::new("mvn")
            .args(["--batch-mode", "--quiet", "--activate-profiles", self.profile(), "compile"])
            .current_dir(project)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| io::Error::other(format!("cannot run mvn: {error}")))?;
        if maven.status.success() {
            return Ok(());
        }
        Err(io::Error::other(String::from_utf8_lossy(&[maven.stdout, maven.stderr].concat()).into_owned()))
    }
}

fn hash_files(path: &Path, hasher: &mut impl Hasher) -> io::Result<()> {
    path.hash(hasher);
    if path.is_file() {
        fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut inside = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    inside.sort();
    inside.iter().try_for_each(|path| hash_files(path, hasher))
}
