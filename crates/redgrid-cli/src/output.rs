//! Writing to standard output and standard error, with no panic, no secret and no stray control character.

use std::env;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use rustix::process::Signal;

use crate::failure::{Failure, Result, Status};

/// Writes to standard output. If its reader has gone, the program ends quietly, as others do by SIGPIPE.
pub fn write(body: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
    let mut out = BufWriter::new(io::stdout().lock());
    body(&mut out).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Signal::PIPE.into(),
        _ => Failure::new(Status::Other, format!("cannot write the output: {error}")),
    })
}

pub fn print(text: impl Display) -> Result {
    write(|out| write!(out, "{text}"))
}

/// Tells the user something on standard error.
pub fn remark(message: impl Display) {
    error_line(&format!("redgrid: {message}"));
}

pub fn error_line(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(&without_secrets(line)));
}

/// A URL in the wrong place is quoted back as an unknown subcommand, file, profile and so on.
fn without_secrets(line: &str) -> String {
    let mut line = line.to_owned();
    for argument in env::args_os().skip(1) {
        let argument = argument.to_string_lossy();
        let option = argument.split_once('=').filter(|_| argument.starts_with("--"));
        for part in option.map_or(&*argument, |(_, value)| value).lines() {
            if part.contains(":/") && (part.contains('@') || part.contains('?') && part.contains('=')) {
                line = line.replace(part, "***").replace(&format!("{part:?}"), "***");
            }
        }
    }
    line
}

/// The text with its control characters spelt out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}

/// A key or value in quotes, with whatever is invisible or not UTF-8 spelt out.
pub fn quoted(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks().map(|chunk| {
        let text = chunk.valid().escape_debug().to_string().replace("\\'", "'");
        format!("{text}{}", chunk.invalid().escape_ascii())
    });
    format!("\"{}\"", chunks.collect::<String>())
}

/// Whether standard output is a terminal that can redraw a line.
pub fn can_redraw() -> bool {
    io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

#[derive(Clone, Copy)]
pub enum Style {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

impl Style {
    pub fn paint(self, text: impl Display) -> String {
        match can_redraw() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) {
            true => format!("\x1b[{}m{text}\x1b[0m", self as u8),
            false => text.to_string(),
        }
    }
}
