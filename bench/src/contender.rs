//! The clients under test, and how each one's program is built and started.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const BENCH: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, clap::ValueEnum)]
#[strum(serialize_all = "kebab-case")]
pub enum Contender {
    Redgrid,
    /// redgrid by `raw()` rather than by handles.
    RedgridRaw,
    RedisRs,
    Fred,
    Rustis,
    Rslock,
    Rueidis,
    #[strum(serialize = "rueidislock")]
    #[value(name = "rueidislock")]
    RueidisLock,
    Lettuce,
    Redisson,
}

/// A program that holds one or more contenders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    /// The harness itself, started again.
    Harness,
    Rust,
    Go,
    Java,
}

impl Contender {
    pub fn program(self) -> Program {
        match self {
            Self::Redgrid | Self::RedgridRaw => Program::Harness,
            Self::RedisRs | Self::Fred | Self::Rustis | Self::Rslock => Program::Rust,
            Self::Rueidis | Self::RueidisLock => Program::Go,
            Self::Lettuce | Self::Redisson => Program::Java,
        }
    }
}

impl Program {
    /// Brings the program up to date, and returns the words that start it.
    pub fn build(self) -> Result<Vec<OsString>> {
        let harness = std::env::current_exe()?;
        Ok(match self {
            Self::Harness => vec![harness.into(), "--worker".into()],
            Self::Rust => {
                let target = harness.ancestors().nth(2).context("the harness is not in a target folder")?;
                run(Command::new("cargo").args(["build", "--release", "--target-dir"]).arg(target), "rust")?;
                vec![target.join("release/bench-peers").into()]
            }
            Self::Go => {
                let program = harness.with_file_name("bench-go");
                run(Command::new("go").args(["build", "-buildvcs=false", "-o"]).arg(&program), "go")?;
                vec![program.into()]
            }
            Self::Java => {
                run(Command::new("mvn").args(["--batch-mode", "--quiet", "compile"]), "java")?;
                let libraries = std::fs::read_to_string(format!("{BENCH}/java/target/classpath.txt"))?;
                let classpath = format!("{BENCH}/java/target/classes:{libraries}");
                let words = ["java", "-cp", &classpath].into_iter().chain(JVM_OPTIONS);
                words.chain(["redgrid.bench.Main"]).map(OsString::from).collect()
            }
        })
    }
}

const JVM_OPTIONS: [&str; 6] = [
    // The collector for throughput, on a heap that is already paged in.
    "-XX:+UseParallelGC",
    "-Xms512m",
    "-Xmx512m",
    "-XX:+AlwaysPreTouch",
    // Brings the optimising compiler in after fewer calls, which shortens the warm-up.
    "-XX:CompileThresholdScaling=0.3",
    "-Dio.netty.leakDetection.level=disabled",
];

fn run(command: &mut Command, folder: &str) -> Result<()> {
    let tool = command.get_program().display().to_string();
    let status = command.current_dir(Path::new(BENCH).join(folder)).stdout(std::io::stderr()).status();
    let status = status.with_context(|| format!("cannot run {tool}; --only can leave its peers out"))?;
    ensure!(status.success(), "{tool} could not build bench/{folder}");
    Ok(())
}
