//! A reply as text for a person, or as bytes for a program.

use std::io::{Result, Write};

use redgrid::raw::Value;

use crate::output::{printable, quoted};

/// A lone string is exactly its bytes, and nil is nothing. Anything else is one line for each leaf.
pub fn write_raw(out: &mut dyn Write, reply: &Value) -> Result<()> {
    match reply {
        Value::Bytes(bytes) => out.write_all(bytes),
        Value::Nil => Ok(()),
        _ => write_leaves(out, reply),
    }
}

fn write_leaves(out: &mut dyn Write, value: &Value) -> Result<()> {
    match value {
        Value::Nil => writeln!(out),
        Value::Int(number) => writeln!(out, "{number}"),
        Value::Double(number) => writeln!(out, "{number}"),
        Value::Bool(truth) => writeln!(out, "{}", u8::from(*truth)),
        Value::Bytes(bytes) => out.write_all(bytes).and_then(|()| writeln!(out)),
        Value::Status(text) | Value::Error(text) => writeln!(out, "{text}"),
        Value::Array(members) => members.iter().try_for_each(|member| write_leaves(out, member)),
        Value::Map(pairs) => {
            pairs.iter().flat_map(|(key, value)| [key, value]).try_for_each(|part| write_leaves(out, part))
        }
    }
}

pub fn write_report(out: &mut dyn Write, text: &[u8]) -> Result<()> {
    String::from_utf8_lossy(text).lines().try_for_each(|line| writeln!(out, "{}", printable(line)))
}

/// Goes on from a line that is `indent` columns in.
pub fn write_tree(out: &mut dyn Write, value: &Value, indent: usize) -> Result<()> {
    match (one_line(value), value) {
        (Some(line), _) => writeln!(out, "{line}"),
        (None, Value::Array(members)) => members.iter().enumerate().try_for_each(|(at, member)| {
            let inner = write_number(out, at, members.len(), ')', indent)?;
            write_tree(out, member, inner)
        }),
        (None, Value::Map(pairs)) => pairs.iter().enumerate().try_for_each(|(at, (key, value))| {
            let inner = write_number(out, at, pairs.len(), '#', indent)?;
            match one_line(key) {
                Some(key) => write!(out, "{key} =>")?,
                None => write_tree(out, key, inner).and_then(|()| write!(out, "{:inner$}=>", ""))?,
            }
            match one_line(value) {
                Some(line) => writeln!(out, " {line}"),
                None => write!(out, "\n{:inner$}", "").and_then(|()| write_tree(out, value, inner)),
            }
        }),
        (None, _) => Ok(()),
    }
}

/// Starts a member's line, and returns the column that it has reached.
fn write_number(out: &mut dyn Write, at: usize, count: usize, mark: char, indent: usize) -> Result<usize> {
    let (margin, width) = (if at == 0 { 0 } else { indent }, count.ilog10() as usize + 1);
    write!(out, "{:margin$}{:width$}{mark} ", "", at + 1)?;
    Ok(indent + width + 2)
}

/// `None` for a value that has members.
fn one_line(value: &Value) -> Option<String> {
    Some(match value {
        Value::Nil => "(nil)".into(),
        Value::Int(number) => format!("(integer) {number}"),
        Value::Double(number) => format!("(double) {number}"),
        Value::Bool(truth) => format!("({truth})"),
        Value::Bytes(bytes) => quoted(bytes),
        Value::Status(text) => printable(text),
        Value::Error(text) => format!("(error) {}", printable(text)),
        Value::Array(members) if members.is_empty() => "(empty array)".into(),
        Value::Map(pairs) if pairs.is_empty() => "(empty map)".into(),
        Value::Array(_) | Value::Map(_) => return None,
    })
}
